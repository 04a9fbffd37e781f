using System.IO;
using SevenZip.Compression.LZMA;

/// Compresses a file.
static class UseLzma
{
    static void Main(string[] arguments)
    {
        var text = new MemoryStream(File.ReadAllBytes(arguments[0]));
        new Encoder().Code(text, new MemoryStream(), -1, -1, null);
    }
}
