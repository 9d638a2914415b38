package firstfail;

import java.util.Arrays;
import java.util.stream.Collectors;

/** The line format shared with the Rust side: tab-separated fields with backslash escapes. */
public final class Tsv {
  private Tsv() {}

  public static String line(Object... fields) {
    return Arrays.stream(fields).map(Tsv::escape).collect(Collectors.joining("\t"));
  }

  public static String[] fields(String line) {
    return Arrays.stream(line.split("\t", -1)).map(String::translateEscapes).toArray(String[]::new);
  }

  /** A list inside one field. */
  public static String list(Iterable<?> items) {
    StringBuilder text = new StringBuilder();
    items.forEach(item -> text.append(text.isEmpty() ? "" : " ").append(item));
    return text.toString();
  }

  private static String escape(Object field) {
    return String.valueOf(field)
        .replace("\\", "\\\\")
        .replace("\t", "\\t")
        .replace("\n", "\\n")
        .replace("\r", "\\r");
  }
}
