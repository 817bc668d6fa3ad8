// Writes a server's log, then splits, cleans, sorts and rewrites its lines as a report. Arguments: lines, logs.
import java.util.ArrayList;
import java.util.Collections;
import java.util.Locale;

class Main {
    static String writeLog(int lines, int seed) {
        String[] verbs = {"Get", "post", "PUT", "delete"}, folders = {"Users", "Orders", "Static/Images", "Search"};
        var log = new StringBuilder();
        for (int i = 0; i < lines; i++) {
            seed = seed * 1664525 + 1013904223;
            String path = "/" + folders[seed >>> 28 & 3] + "/Item_" + (seed >>> 18 & 1023);
            if (i > 0) log.append('\n');
            log.append(i + ";  " + verbs[seed >>> 30] + " ; " + path + " ;" + (seed >>> 6 & 4095));
        }
        return log.toString();
    }

    static String report(String log) {
        var rows = new ArrayList<String>();
        for (String line : log.split("\n")) {
            String[] fields = line.split(";");
            String path = fields[2].trim().toLowerCase(Locale.ROOT);
            if (path.contains("/images/")) continue;
            String verb = fields[1].trim().toUpperCase(Locale.ROOT);
            int bytes = Integer.parseInt(fields[3]);
            rows.add(path.substring(1).replace("_", " #") + " " + verb + " " + bytes * 8 + " bits, line " + fields[0]);
        }
        Collections.sort(rows);
        return String.join("\n", rows);
    }

    public static void main(String[] args) {
        int lines = Integer.parseInt(args[0]), logs = Integer.parseInt(args[1]);
        int checksum = 0;
        for (int round = 0; round < logs; round++) {
            String text = report(writeLog(lines, round));
            for (int i = 0; i < text.length(); i++) checksum = checksum * 31 + text.charAt(i);
        }
        System.out.println(Integer.toUnsignedString(checksum));
    }
}
