package firstfail.mutant;

import firstfail.Tsv;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.analysis.AnalyzerException;

/**
 * Tries to prove each mutant equivalent, and writes the program with probes for infection and def-use.
 * A mutant's probe has its number; those of def-use follow.
 */
public final class MutantAnalysisMain {
  private final Path folder;
  private final Path classes;
  private final List<String> facts = new ArrayList<>();
  private int probes;

  private MutantAnalysisMain(Path folder, Path classes, int mutants) {
    this.folder = folder;
    this.classes = classes;
    probes = mutants;
  }

  /** Arguments: the folder of the lists, the program's class folder, how many mutants there are. */
  public static void main(String[] args) throws IOException, AnalyzerException {
    MutantAnalysisMain main =
        new MutantAnalysisMain(Path.of(args[0]), Path.of(args[1]), Integer.parseInt(args[2]));
    Collection<Change> changes = PitChanges.read(main.folder, main.classes).values();
    for (Change change : changes) {
      main.facts.add(Tsv.line("mutant", change.number(), main.isEquivalent(change), change.description()));
    }
    for (String line : Files.readAllLines(main.folder.resolve("compiled.tsv"))) {
      String[] fields = Tsv.fields(line);
      main.facts.add(Tsv.line("mutant", fields[0], main.isEquivalent(Path.of(fields[1])), fields[2]));
    }
    for (String owner : Files.readAllLines(main.folder.resolve("classes.txt"))) {
      main.probe(owner, changes.stream().filter(change -> change.owner().equals(owner)).toList());
    }
    main.facts.add(Tsv.line("probes", main.probes));
    Files.write(main.folder.resolve("facts.tsv"), main.facts);
  }

  private boolean isEquivalent(Change change) throws IOException, AnalyzerException {
    ClassNode mutated = Classes.read(classes, change.owner());
    MethodNode method = Classes.method(mutated, change.signature());
    List<String> original = NormalForm.of(mutated, method);
    Change.applyAll(List.of(change), method);
    // A replacement may push a value without dropping the old one.
    method.maxStack += 2;
    return original.equals(NormalForm.of(mutated, method));
  }

  /** For a mutant that was compiled from source. */
  private boolean isEquivalent(Path overlay) throws IOException, AnalyzerException {
    try (var files = Files.walk(overlay)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        ClassNode mutated = Classes.parse(Files.readAllBytes(file));
        if (!Files.exists(Classes.file(classes, mutated.name))
            || !NormalForm.of(mutated).equals(NormalForm.of(Classes.read(classes, mutated.name)))) {
          return false;
        }
      }
    }
    return true;
  }

  /** A method that probes would take past the JVM's size limit goes without. */
  private void probe(String owner, List<Change> changes) throws IOException, AnalyzerException {
    Set<String> tooLarge = new HashSet<>();
    while (true) {
      ClassNode type = Classes.read(classes, owner);
      List<String> found = new ArrayList<>();
      for (MethodNode method : type.methods) {
        if (method.instructions.size() > 0 && !tooLarge.contains(method.name + method.desc)) {
          probe(type, method, changes, found);
        }
      }
      try {
        Classes.write(folder.resolve("probed"), type);
        facts.addAll(found);
        return;
      } catch (MethodTooLargeException problem) {
        if (!tooLarge.add(problem.getMethodName() + problem.getDescriptor())) {
          throw problem;
        }
      }
    }
  }

  private void probe(ClassNode type, MethodNode method, List<Change> changes, List<String> found)
      throws AnalyzerException {
    List<AbstractInsnNode> original = Change.instructions(method);
    DefUseProbes defUse = new DefUseProbes(type, method, probes);
    probes = defUse.next;
    found.add(Tsv.line("def-uses", type.name.replace('/', '.'), method.name + method.desc, Tsv.list(defUse.pairs)));
    for (Change change : changes) {
      if (change.isIn(method) && InfectionProbes.add(change, method, original)) {
        found.add(Tsv.line("observed", change.number()));
      }
    }
  }
}
