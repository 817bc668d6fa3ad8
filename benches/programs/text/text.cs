// Writes a server's log, then splits, cleans, sorts and rewrites its lines as a report. Arguments: lines, logs.
using System;
using System.Collections.Generic;
using System.Text;

int lines = int.Parse(args[0]), logs = int.Parse(args[1]);
uint checksum = 0;
for (int round = 0; round < logs; round++)
    foreach (char unit in Report(WriteLog(lines, (uint)round))) checksum = checksum * 31 + unit;
Console.WriteLine(checksum);

static string WriteLog(int lines, uint seed)
{
    string[] verbs = ["Get", "post", "PUT", "delete"], folders = ["Users", "Orders", "Static/Images", "Search"];
    var log = new StringBuilder();
    for (int i = 0; i < lines; i++)
    {
        seed = seed * 1664525 + 1013904223;
        string path = $"/{folders[seed >> 28 & 3]}/Item_{seed >> 18 & 1023}";
        if (i > 0) log.Append('\n');
        log.Append($"{i};  {verbs[seed >> 30]} ; {path} ;{seed >> 6 & 4095}");
    }
    return log.ToString();
}

static string Report(string log)
{
    var rows = new List<string>();
    foreach (string line in log.Split('\n'))
    {
        string[] fields = line.Split(';');
        string path = fields[2].Trim().ToLowerInvariant();
        if (path.Contains("/images/")) continue;
        string verb = fields[1].Trim().ToUpperInvariant();
        int bytes = int.Parse(fields[3]);
        rows.Add($"{path[1..].Replace("_", " #")} {verb} {bytes * 8} bits, line {fields[0]}");
    }
    rows.Sort(StringComparer.Ordinal);
    return string.Join('\n', rows);
}
