import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

public final class Driver {
    public static void main(String[] arguments) throws IOException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
        Path input = Paths.get("input.txt"), move = Paths.get("move.txt");
        for (String line; (line = lines.readLine()) != null;) {
            byte[] data = new byte[line.length() / 2];
            for (int i = 0; i < data.length; i++) {
                data[i] = (byte) Integer.parseInt(line.substring(2 * i, 2 * i + 2), 16);
            }
            Files.deleteIfExists(input);
            Files.write(input, data);
            int status = Bot.play();
            String card = Files.exists(move) ? new String(Files.readAllBytes(move)) : "none";
            System.out.println(status + " " + card);
            System.err.println("--");
        }
    }
}
