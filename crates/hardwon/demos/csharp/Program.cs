static class Program
{
    static int Main(string[] arguments)
    {
        if (arguments is ["test"])
        {
            return Test();
        }
        if (arguments is ["case", var seed])
        {
            var random = new Random(int.Parse(seed));
            Console.WriteLine(string.Join(' ', Enumerable.Range(0, 20).Select(_ => random.Next(1, 10_000))));
            return 0;
        }
        while (Console.ReadLine() is { } line)
        {
            Console.WriteLine(string.Join(' ', line.Split(' ').Select(int.Parse).Select(low => Ranges.Sum(low, low + 50))));
        }
        return 0;
    }

    static int Test()
    {
        (int Low, int High, long Sum)[] known = [(1, 10, 55), (5, 5, 5), (7, 3, 0), (99_999, 100_000, 199_999)];
        var wrong = known.Where(each => Ranges.Sum(each.Low, each.High) != each.Sum).ToList();
        wrong.ForEach(each => Console.WriteLine($"FAIL - the sum of {each.Low} to {each.High} is {each.Sum}, not {Ranges.Sum(each.Low, each.High)}"));
        return wrong.Count;
    }
}
