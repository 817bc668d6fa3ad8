// The smallest useful program, for build and start-up times.
System.Console.WriteLine("Hello, world");
