package firstfail.graph;

import firstfail.Tsv;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.analysis.AnalyzerException;

/** Writes a program's nodes and edges, its tests' static facts, and its traced classes. */
public final class GraphMain {
  private GraphMain() {}

  /** Arguments: the program's class folder, the tests' class folder, the output folder. */
  public static void main(String[] args) throws IOException, AnalyzerException {
    ClassIndex program = new ClassIndex(Path.of(args[0]));
    ClassIndex tests = new ClassIndex(Path.of(args[1]));
    Path out = Path.of(args[2]);

    List<MethodBody> bodies = new ArrayList<>();
    Map<MethodNode, Integer> methodIds = new HashMap<>();
    List<String> nodes = new ArrayList<>();
    for (ClassNode type : program.classes()) {
      for (MethodNode method : type.methods) {
        if (method.instructions.size() > 0) {
          MethodBody body = new MethodBody(nodes.size(), type, method);
          bodies.add(body);
          methodIds.put(method, body.id);
          nodes.addAll(nodeLines(body));
        }
      }
    }
    Files.write(out.resolve("nodes.tsv"), nodes);
    Files.write(out.resolve("edges.tsv"), edges(program, bodies, methodIds).lines());
    Files.write(out.resolve("test-code.tsv"), new TestCode(tests, program, methodIds).lines());
    Files.write(
        out.resolve("test-classes.tsv"),
        tests.classes().stream()
            .filter(type -> (type.access & Opcodes.ACC_ABSTRACT) == 0 && !type.name.contains("$"))
            .map(type -> type.name.replace('/', '.'))
            .toList());

    Instrumenter instrumenter = new Instrumenter(bodies);
    for (ClassNode type : program.classes()) {
      Path file = out.resolve("traced").resolve(type.name + ".class");
      Files.createDirectories(file.getParent());
      List<MethodBody> own = bodies.stream().filter(body -> body.owner == type).toList();
      Files.write(file, instrumenter.instrument(type, own));
    }
  }

  private static List<String> nodeLines(MethodBody body) {
    String name = body.owner.name;
    String file = name.substring(0, name.lastIndexOf('/') + 1) + body.owner.sourceFile;
    List<String> lines = new ArrayList<>();
    int firstLine = body.statements.get(0).line();
    String signature = body.method.name + body.method.desc;
    lines.add(Tsv.line("method", firstLine, name.replace('/', '.'), signature, file));
    body.statements.forEach(statement -> lines.add(Tsv.line(statement.kind(), statement.line())));
    return lines;
  }

  private static Edges edges(ClassIndex program, List<MethodBody> bodies, Map<MethodNode, Integer> ids)
      throws AnalyzerException {
    Edges edges = new Edges();
    DefUse defUse = new DefUse(program, edges);
    for (MethodBody body : bodies) {
      body.addControlFlow(edges);
      defUse.scan(body);
      for (Statement statement : body.statements) {
        for (AbstractInsnNode instruction : statement.instructions()) {
          program.targets(instruction).forEach(to -> edges.add("call", statement.id(), ids.get(to)));
        }
      }
    }
    defUse.linkFields();
    return edges;
  }
}
