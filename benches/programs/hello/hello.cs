// The smallest useful program, for build times.
System.Console.WriteLine("Hello, world");
