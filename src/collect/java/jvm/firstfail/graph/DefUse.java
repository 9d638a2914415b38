package firstfail.graph;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.VarInsnNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.Frame;
import org.objectweb.asm.tree.analysis.SourceInterpreter;
import org.objectweb.asm.tree.analysis.SourceValue;

/** Def-use edges: reaching definitions for locals, every write to every read for fields. */
final class DefUse {
  /** Past this many pairs a field links everything to everything and says nothing. */
  private static final int MOST_PAIRS_PER_FIELD = 256;

  private static final AbstractInsnNode PARAMETER = new InsnNode(Opcodes.NOP);

  private final ClassIndex index;
  private final Edges edges;
  private final Map<String, Set<Integer>> writes = new HashMap<>();
  private final Map<String, Set<Integer>> reads = new HashMap<>();

  DefUse(ClassIndex index, Edges edges) {
    this.index = index;
    this.edges = edges;
  }

  void scan(MethodBody body) throws AnalyzerException {
    Frame<SourceValue>[] frames =
        new Analyzer<>(new Definitions()).analyze(body.owner.name, body.method);
    for (Statement statement : body.statements) {
      for (AbstractInsnNode instruction : statement.instructions()) {
        Frame<SourceValue> frame = frames[body.method.instructions.indexOf(instruction)];
        int local = localRead(instruction);
        if (frame != null && local >= 0) {
          for (AbstractInsnNode definition : frame.getLocal(local).insns) {
            int from = definition == PARAMETER ? body.id : body.at(definition).id();
            edges.addDefUse(from, statement.id(), "local " + local);
          }
        } else if (instruction instanceof FieldInsnNode access && index.field(access) != null) {
          int opcode = access.getOpcode();
          (opcode == Opcodes.PUTFIELD || opcode == Opcodes.PUTSTATIC ? writes : reads)
              .computeIfAbsent(index.field(access), field -> new HashSet<>())
              .add(statement.id());
        }
      }
    }
  }

  void linkFields() {
    writes.forEach(
        (field, writers) -> {
          Set<Integer> readers = reads.getOrDefault(field, Set.of());
          if (writers.size() * readers.size() <= MOST_PAIRS_PER_FIELD) {
            writers.forEach(from -> readers.forEach(to -> edges.addDefUse(from, to, field)));
          }
        });
  }

  private static int localRead(AbstractInsnNode instruction) {
    if (instruction instanceof VarInsnNode load && load.getOpcode() <= Opcodes.ALOAD) {
      return load.var;
    }
    return instruction instanceof IincInsnNode increment ? increment.var : -1;
  }

  /** Gives parameters a definition, so that a later store does not hide them. */
  private static final class Definitions extends SourceInterpreter {
    Definitions() {
      super(Opcodes.ASM9);
    }

    @Override
    public SourceValue newParameterValue(boolean instance, int local, Type type) {
      boolean isThis = instance && local == 0;
      return isThis ? new SourceValue(1) : new SourceValue(type.getSize(), PARAMETER);
    }
  }
}
