package firstfail.edit;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Compiles one edited source file against the unchanged program. */
public final class EditCompiler {
  private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
  private final StandardJavaFileManager files = javac.getStandardFileManager(null, null, null);
  private final Map<Path, List<ByteBuffer>> originals = new HashMap<>();
  private final Charset encoding;
  private final List<String> options;

  /** Arguments: the sources' encoding, then javac's options. */
  public EditCompiler(List<String> arguments) {
    encoding = Charset.forName(arguments.get(0));
    options = List.copyOf(arguments.subList(1, arguments.size()));
  }

  /**
   * Takes a file, then splices as start, end and text, last splice first. Answers "ok" with the
   * classes written to {@code out}, "error", or "same" when the bytecode is the original's.
   */
  public String compile(Path out, List<String> edit) throws IOException {
    Path file = Path.of(edit.get(0));
    String original = new String(Files.readAllBytes(file), encoding);
    StringBuilder edited = new StringBuilder(original);
    for (int at = 1; at < edit.size(); at += 3) {
      edited.replace(Integer.parseInt(edit.get(at)), Integer.parseInt(edit.get(at + 1)), edit.get(at + 2));
    }
    Map<String, ByteArrayOutputStream> stripped = classes(file, edited, "-g:none");
    if (stripped.isEmpty()) {
      return "error";
    }
    if (bytecode(stripped)
        .equals(originals.computeIfAbsent(file, f -> bytecode(classes(f, original, "-g:none"))))) {
      return "same";
    }
    // Some tests read line numbers from stack traces, so what runs has debug information.
    for (Map.Entry<String, ByteArrayOutputStream> type : classes(file, edited, "-g").entrySet()) {
      Path target = out.resolve(type.getKey().replace('.', '/') + ".class");
      Files.createDirectories(target.getParent());
      Files.write(target, type.getValue().toByteArray());
    }
    return "ok";
  }

  private static List<ByteBuffer> bytecode(Map<String, ByteArrayOutputStream> classes) {
    return classes.values().stream().map(bytes -> ByteBuffer.wrap(bytes.toByteArray())).toList();
  }

  /** Empty when the text does not compile. */
  private Map<String, ByteArrayOutputStream> classes(Path file, CharSequence text, String debug) {
    Map<String, ByteArrayOutputStream> classes = new TreeMap<>();
    JavaFileManager inMemory =
        new ForwardingJavaFileManager<JavaFileManager>(files) {
          @Override
          public JavaFileObject getJavaFileForOutput(
              Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            return new SimpleJavaFileObject(file.toUri(), kind) {
              @Override
              public OutputStream openOutputStream() {
                return classes.computeIfAbsent(name, n -> new ByteArrayOutputStream());
              }
            };
          }
        };
    List<String> all = new ArrayList<>(options);
    all.add(debug);
    List<JavaFileObject> source = List.of(new SourceText(file, text.toString()));
    boolean compiled = javac.getTask(Writer.nullWriter(), inMemory, null, all, null, source).call();
    return compiled ? classes : Map.of();
  }
}
