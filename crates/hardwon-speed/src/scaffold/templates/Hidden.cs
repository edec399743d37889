// Calls a method that is not public.
static class Hidden
{
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;
    static MethodInfo method;

    public static object Call(string owner, string name, object[] arguments)
    {
        foreach (var file in method == null ? System.IO.Directory.GetFiles(AppContext.BaseDirectory, "*.dll") : [])
        {
            method ??= Assembly.LoadFrom(file).GetType(owner)?.GetMethod(name, Any, Type.GetTypeArray(arguments));
        }
        var instance = method.IsStatic ? null : Activator.CreateInstance(method.DeclaringType, nonPublic: true);
        return method.Invoke(instance, BindingFlags.DoNotWrapExceptions, null, arguments, null);
    }
}
