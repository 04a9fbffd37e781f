import java.nio.file.Files;
import java.nio.file.Path;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Element;

/** Parses a page, and reads the text of its rows. */
public class UseJsoup {
    public static void main(String[] arguments) throws Exception {
        String text = Files.readString(Path.of(arguments[0]));
        long length = 0;
        for (int round = 0; round < 10; round++)
            for (Element row : Jsoup.parse(text).select("div.row, p, a"))
                length += row.text().length();
        System.exit(length > 0 ? 0 : 1);
    }
}
