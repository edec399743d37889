public static class Ranges
{
    /// <summary>The sum of low to high, both included.</summary>
    public static long Sum(int low, int high)
    {
        long total = 0;
        for (var i = low; i <= high; i++)
        {
            total += Sums.UpTo(i) - Sums.UpTo(i - 1);
        }
        return total;
    }
}
