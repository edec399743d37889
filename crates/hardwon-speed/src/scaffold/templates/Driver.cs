// Reads a case from each line, makes its calls, and prints all their results on one line.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Text.Json;
using System.Text.Json.Serialization;

static class HardwonDriver
{
    static readonly JsonSerializerOptions Options = new()
    {
        IncludeFields = true,
        NumberHandling = JsonNumberHandling.AllowNamedFloatingPointLiterals,
    };

    static object[] Call(JsonElement arguments)
    {
        // CALL
    }

    static int Main()
    {
        while (Console.ReadLine() is { } line)
        {
            using var calls = JsonDocument.Parse(line);
            var (answers, errors) = (new List<string>(), new List<string>());
            foreach (var arguments in calls.RootElement.EnumerateArray())
            {
                try
                {
                    answers.Add(JsonSerializer.Serialize(Call(arguments), Options));
                }
                catch (Exception error)
                {
                    answers.Add(error.GetType().Name);
                    errors.Add(error.Message);
                }
            }
            if (errors.Count > answers.Count / 2)
            {
                Console.Error.WriteLine($"most calls fail, so .hardwon/cases.py has to give other inputs: {errors[^1]}");
                return 1;
            }
            Console.WriteLine(string.Join("; ", answers));
        }
        return 0;
    }
}
