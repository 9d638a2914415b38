package firstfail.edit;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.Trees;
import firstfail.Tsv;
import java.io.IOException;
import java.io.Writer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** A parsed source file. */
record Source(CompilationUnitTree unit, String text, SourcePositions positions) {
  record Splice(int start, int end, String text) {}

  static JavacTask task(Path root, Charset encoding, List<String> options) throws IOException {
    List<SourceText> texts = new ArrayList<>();
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.filter(f -> f.toString().matches(".*(?<!-info)\\.java")).sorted().toList()) {
        texts.add(new SourceText(file, new String(Files.readAllBytes(file), encoding)));
      }
    }
    return (JavacTask)
        ToolProvider.getSystemJavaCompiler().getTask(Writer.nullWriter(), null, null, options, null, texts);
  }

  static List<Source> parse(JavacTask task) throws IOException {
    List<Source> sources = new ArrayList<>();
    for (CompilationUnitTree unit : task.parse()) {
      String text = unit.getSourceFile().getCharContent(true).toString();
      sources.add(new Source(unit, text, Trees.instance(task).getSourcePositions()));
    }
    return sources;
  }

  int start(Tree tree) {
    return (int) positions.getStartPosition(unit, tree);
  }

  /** Negative for a tree that the compiler made up. */
  int end(Tree tree) {
    return (int) positions.getEndPosition(unit, tree);
  }

  String text(Tree tree) {
    return text.substring(start(tree), end(tree));
  }

  int line(int offset) {
    return (int) unit.getLineMap().getLineNumber(offset);
  }

  String packageName() {
    return unit.getPackageName() == null ? "" : unit.getPackageName().toString();
  }

  Splice replace(Tree tree, String replacement) {
    return new Splice(start(tree), end(tree), replacement);
  }

  /**
   * The row for an edit inside {@code scope}. The first splice is the change that a diff shows;
   * {@code useLines} stand in for it when it changes a declaration rather than code.
   */
  String candidate(String origin, Tree scope, Collection<Integer> useLines, List<Splice> splices) {
    Splice shown = splices.get(0);
    Path file = Path.of(unit.getSourceFile().toUri());
    int from = text.lastIndexOf('\n', shown.start - 1) + 1;
    int lineEnd = text.indexOf('\n', shown.end);
    int to = lineEnd < 0 ? text.length() : lineEnd;
    List<Object> fields = new ArrayList<>();
    fields.add(origin);
    fields.add((packageName().isEmpty() ? "" : packageName().replace('.', '/') + "/") + file.getFileName());
    fields.add(line(start(scope)));
    fields.add(line(end(scope) - 1));
    fields.add(line(shown.start));
    fields.add(text.substring(from, to));
    fields.add(text.substring(from, shown.start) + shown.text + text.substring(shown.end, to));
    fields.add(Tsv.list(useLines));
    fields.add(file);
    splices.stream()
        .sorted(Comparator.comparingInt(Splice::start).reversed())
        .forEach(splice -> fields.addAll(List.of(splice.start, splice.end, splice.text)));
    return Tsv.line(fields.toArray());
  }
}
