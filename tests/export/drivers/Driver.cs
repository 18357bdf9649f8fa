using System;
using System.IO;

static class Driver
{
    static void Main()
    {
        for (string line; (line = Console.ReadLine()) != null;)
        {
            var data = new byte[line.Length / 2];
            for (int i = 0; i < data.Length; i++) data[i] = Convert.ToByte(line.Substring(2 * i, 2), 16);
            File.Delete("input.txt");
            File.WriteAllBytes("input.txt", data);
            int status = Bot.Main();
            Console.WriteLine(status + " " + (File.Exists("move.txt") ? File.ReadAllText("move.txt") : "none"));
            Console.Error.WriteLine("--");
        }
    }
}
