// Compiles C# for each line on standard input, and answers with one line. It never loads what it emits.
// The arguments are the folder of Roslyn's assemblies and then the reference assemblies.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.Loader;
using System.Text.Json;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Text;

static class Host
{
    static void Main(string[] arguments)
    {
        AssemblyLoadContext.Default.Resolving += (context, name) =>
        {
            var path = Path.Combine(arguments[0], name.Name + ".dll");
            return File.Exists(path) ? context.LoadFromAssemblyPath(path) : null;
        };
        Compiler.Serve(arguments.Skip(1));
    }
}

static class Compiler
{
    const int MaxErrors = 20;
    const string ImplicitUsings = """
        global using System;
        global using System.Collections.Generic;
        global using System.IO;
        global using System.Linq;
        global using System.Threading;
        global using System.Threading.Tasks;
        """;

    public static void Serve(IEnumerable<string> references)
    {
        var language = new CSharpParseOptions(LanguageVersion.CSharp12, preprocessorSymbols: ["RELEASE", "NET", "NETCOREAPP"]);
        var options = new CSharpCompilationOptions(
            OutputKind.ConsoleApplication,
            optimizationLevel: OptimizationLevel.Release,
            allowUnsafe: false,
            deterministic: true,
            concurrentBuild: false,
            nullableContextOptions: NullableContextOptions.Annotations);
        var empty = CSharpCompilation.Create(
            "program",
            [CSharpSyntaxTree.ParseText(ImplicitUsings, language)],
            references.Select(path => MetadataReference.CreateFromFile(path)),
            options);
        // Compilations that derive from it then share the references' symbols.
        _ = empty.ObjectType;

        var parsed = new Dictionary<string, (string Source, SyntaxTree Tree)>();
        using var input = new StreamReader(Console.OpenStandardInput(), bufferSize: 1 << 16);
        using var output = new StreamWriter(Console.OpenStandardOutput(), bufferSize: 1 << 16);
        while (input.ReadLine() is { } line)
        {
            var trees = new List<SyntaxTree>();
            foreach (var (path, source) in JsonSerializer.Deserialize<Dictionary<string, string>>(line))
            {
                if (!parsed.TryGetValue(path, out var known) || known.Source != source)
                {
                    var text = SourceText.From(new MemoryStream(Convert.FromBase64String(source)));
                    parsed[path] = known = (source, CSharpSyntaxTree.ParseText(text, language, path));
                }
                trees.Add(known.Tree);
            }
            output.WriteLine(JsonSerializer.Serialize(Compile(empty.AddSyntaxTrees(trees))));
            output.Flush();
        }
    }

    static Dictionary<string, string> Compile(CSharpCompilation compilation)
    {
        var members = compilation.SyntaxTrees.SelectMany(tree => tree.GetCompilationUnitRoot().Members);
        if (members.FirstOrDefault(member => member.IsKind(SyntaxKind.GlobalStatement)) is { } statement)
        {
            return new() { ["errors"] = Describe(statement.GetLocation(), "CS8805", "top-level statements are not supported; write a Main method") };
        }
        using var assembly = new MemoryStream();
        var result = compilation.Emit(assembly);
        if (result.Success)
        {
            return new() { ["assembly"] = Convert.ToBase64String(assembly.ToArray()) };
        }
        var errors = result.Diagnostics.Where(each => each.Severity == DiagnosticSeverity.Error).Take(MaxErrors);
        return new() { ["errors"] = string.Concat(errors.Select(error => Describe(error.Location, error.Id, error.GetMessage()))) };
    }

    // The physical place, whatever a #line says.
    static string Describe(Location location, string code, string message)
    {
        var span = location.GetLineSpan();
        var start = span.StartLinePosition;
        return $"{span.Path ?? "program"}({start.Line + 1},{start.Character + 1}): error {code}: {message.ReplaceLineEndings(" ")}\n";
    }
}
