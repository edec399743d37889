public static class Sums
{
    /// <summary>1 + 2 + … + n</summary>
    public static long UpTo(int n)
    {
        long total = 0;
        for (var i = 1; i <= n; i++)
        {
            total += i;
        }
        return total;
    }
}
