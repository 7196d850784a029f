// The enum and closure cases on .NET. With no argument it prints the rows of per-call.csv, and with
// a comparer's name it runs the CollectionCount experiment.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

enum Colour { Red, Green, Blue, Black }

sealed class Mono : IEqualityComparer<Colour> {
    public bool Equals(Colour a, Colour b) => a == b;
    public int GetHashCode(Colour a) => (int)a;
}

// Forces the boxes that a runtime before .NET 4 made.
sealed class Boxed : IEqualityComparer<Colour> {
    [MethodImpl(MethodImplOptions.NoInlining)] static bool Same(object a, object b) => a.Equals(b);
    [MethodImpl(MethodImplOptions.NoInlining)] static int Hash(object a) => a.GetHashCode();
    public bool Equals(Colour a, Colour b) => Same(a, b);
    public int GetHashCode(Colour a) => Hash(a);
}

sealed class Lambdas {
    public static object Kept;
    public static bool Never;
    int field = 10;
    readonly List<string> words = new() { "a", "bb", "ccc", "dddd", "eeeee" };

    [MethodImpl(MethodImplOptions.NoInlining)] static int Call(Func<int, int> lambda) => lambda(1);
    static void Use(string how, Func<int, int> lambda) { if (how == "escapes") Kept = lambda; else Call(lambda); }

    public void Noncapturing(string how) { if (how != "unused" || Never) Use(how, x => x + 1); }
    public void CaptureThis(string how) { if (how != "unused" || Never) Use(how, x => x + field); }
    public void CaptureLocal(string how) { int local = field; if (how != "unused" || Never) Use(how, x => x + local); }

    public void Join() { int key = 10; Func<string, string> join = text => key + text; Kept = join; Kept = join("A"); }
    public void SetAfterCapture() { int x = 1; Func<int, int> read = _ => x; x = 10; Call(read); }
    public void WhereToList(int most) => Kept = words.Where(word => word.Length <= most).ToList();
    [MethodImpl(MethodImplOptions.NoInlining)] public static Func<int, int> Counter() { int count = 0; return _ => ++count; }
    public void CountTwice() { int count = 0; Func<int, int> next = _ => ++count; Call(next); Call(next); }
}

static class Program {
    static readonly Colour[] Held = { Colour.Red, Colour.Green, Colour.Blue };
    static readonly string Runtime = $".NET {Environment.Version}";

    static int IndexOf(List<Colour> list, Colour wanted, IEqualityComparer<Colour> comparer) {
        if (comparer == null) return list.IndexOf(wanted);
        for (int i = 0; i < list.Count; i++) if (comparer.Equals(list[i], wanted)) return i;
        return -1;
    }

    static unsafe byte* AddressOf(object value) => (byte*)Unsafe.As<object, nint>(ref value);

    // Objects lie one after another, so those between two markers are the call's. A method table
    // starts with an array's item size, and then the object's base size.
    static unsafe void Row(string name, Action call) {
        for (int i = 0; i < 100; i++) call();
        while (true) {
            int collections = GC.CollectionCount(0);
            byte* at = AddressOf(Lambdas.Kept = new object()) + 24;
            long before = GC.GetAllocatedBytesForCurrentThread();
            call();
            long bytes = GC.GetAllocatedBytesForCurrentThread() - before;
            byte* end = AddressOf(Lambdas.Kept = new object());
            if (end - at != bytes || GC.CollectionCount(0) != collections) continue;
            int objects = 0;
            for (; at < end; objects++) {
                uint* table = *(uint**)at;
                long items = (table[0] & 0x80000000) != 0 ? (table[0] & 0xFFFF) * (long)*(int*)(at + 8) : 0;
                at += (table[1] + items + 7) & ~7;
            }
            if (at != end) throw new InvalidOperationException($"the heap walk for {name} disagrees with the byte counter");
            Console.WriteLine($"{name},{Runtime},{objects},{bytes}");
            return;
        }
    }

    static void Enums() {
        var positions = new[] { ("first", Colour.Red), ("last", Colour.Blue), ("miss", Colour.Black) };
        foreach (var (name, comparer) in new (string, IEqualityComparer<Colour>)[] { ("default", null), ("mono", new Mono()), ("boxed", new Boxed()) })
        foreach (var (position, colour) in positions) {
            var list = Held.ToList();
            var table = Held.ToDictionary(key => key, _ => 0, comparer);
            Row($"enum/list-contains/{name}/{position}", () => _ = comparer == null ? list.Contains(colour) : IndexOf(list, colour, comparer) >= 0);
            Row($"enum/list-index-of/{name}/{position}", () => IndexOf(list, colour, comparer));
            Row($"enum/list-remove/{name}/{position}", () => {
                int index = IndexOf(list, colour, comparer);
                if (index >= 0) { list.RemoveAt(index); list.Insert(index, colour); }
            });
            Row($"enum/dict-contains-key/{name}/{position}", () => table.ContainsKey(colour));
        }
        foreach (var (position, colour) in positions) {
            var list = new ArrayList(Held);
            var table = new Hashtable(Held.ToDictionary(key => key, _ => 0));
            object stored = colour;
            Row($"enum/list-contains/non-generic/{position}", () => list.Contains(colour));
            Row($"enum/list-index-of/non-generic/{position}", () => list.IndexOf(colour));
            Row($"enum/list-remove/non-generic/{position}", () => { list.Remove(colour); if (list.Count < 3) list.Insert((int)colour, stored); });
            Row($"enum/dict-contains-key/non-generic/{position}", () => table.ContainsKey(colour));
        }
    }

    static void Closures() {
        var lambdas = new Lambdas();
        foreach (var (name, use) in new (string, Action<string>)[] { ("noncapturing", lambdas.Noncapturing), ("capture_this", lambdas.CaptureThis), ("capture_local", lambdas.CaptureLocal) })
        foreach (var how in new[] { "unused", "invoked", "escapes" }) Row($"closure/{name}/{how}", () => use(how));
        Row("closure/test3_key_concat", lambdas.Join);
        Row("closure/myclass5_mutate_after_capture", lambdas.SetAfterCapture);
        Row("closure/getlist_where_tolist", () => lambdas.WhereToList(3));
        Row("closure/counter/create_invoke_twice", lambdas.CountTwice);
        Row("closure/counter/create_noinline_invoke_twice", () => { var next = Lambdas.Counter(); next(0); next(0); });
        var counter = Lambdas.Counter();
        Row("closure/counter/invoke_only", () => counter(0));
    }

    static void Experiment(string name, string nursery) {
        var (list, comparer) = (Held.ToList(), name == "boxed" ? new Boxed() : null);
        var (stop, calls, bytes) = (false, 0L, 0L);
        var worker = new Thread(() => {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (; !Volatile.Read(ref stop); calls++) IndexOf(list, Colour.Red, comparer);
            bytes = GC.GetAllocatedBytesForCurrentThread() - before;
        });
        int start = GC.CollectionCount(0);
        worker.Start();
        Thread.Sleep(5000);
        Volatile.Write(ref stop, true);
        worker.Join();
        Console.WriteLine($"{Runtime},{name},{nursery},{calls},{bytes},{GC.CollectionCount(0) - start}");
    }

    static void Main(string[] arguments) {
        if (arguments.Length > 0) { Experiment(arguments[0], arguments[1]); return; }
        Enums();
        Closures();
    }
}
