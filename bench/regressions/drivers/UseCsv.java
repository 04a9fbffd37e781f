import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVRecord;

/** Reads two columns of a table by their names. */
public class UseCsv {
    public static void main(String[] arguments) throws Exception {
        String text = Files.readString(Path.of(arguments[0]));
        long length = 0;
        for (int round = 0; round < 100; round++)
            for (CSVRecord row : CSVFormat.DEFAULT.builder().setHeader().build().parse(new StringReader(text)))
                length += row.get("name").length() + row.get("note").length();
        System.exit(length > 0 ? 0 : 1);
    }
}
