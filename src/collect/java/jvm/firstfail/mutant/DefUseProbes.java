package firstfail.mutant;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.Frame;
import org.objectweb.asm.tree.analysis.SourceInterpreter;
import org.objectweb.asm.tree.analysis.SourceValue;

/** Gives each local variable a shadow that holds its last definition, and has each use report it. */
final class DefUseProbes implements Opcodes {
  private static final AbstractInsnNode PARAMETER = new InsnNode(NOP);

  /** The probes of the pairs that reaching definitions allow. */
  final List<Integer> pairs = new ArrayList<>();

  /** The first probe that is still free. */
  int next;

  private final Map<Integer, List<AbstractInsnNode>> definitions = new HashMap<>();
  private final int shadows;

  DefUseProbes(ClassNode owner, MethodNode method, int firstProbe) throws AnalyzerException {
    next = firstProbe;
    shadows = method.maxLocals;
    Frame<SourceValue>[] frames = new Analyzer<>(new Sources()).analyze(owner.name, method);
    AbstractInsnNode[] code = method.instructions.toArray();
    for (AbstractInsnNode instruction : code) {
      if (written(instruction) >= 0) {
        definitionsOf(written(instruction)).add(instruction);
      }
    }
    for (int at = 0; at < code.length; at++) {
      int local = read(code[at]);
      if (local >= 0 && frames[at] != null && !frames[at].getLocal(local).insns.isEmpty()) {
        frames[at].getLocal(local).insns.forEach(source -> pairs.add(next + definitionsOf(local).indexOf(source)));
        method.instructions.insertBefore(code[at], report(local));
      }
      if (written(code[at]) >= 0) {
        int own = written(code[at]);
        method.instructions.insert(code[at], note(own, definitionsOf(own).indexOf(code[at])));
      }
      if (code[at] instanceof FrameNode frame) {
        widen(frame);
      }
    }
    for (int local = 0; local < shadows; local++) {
      method.instructions.insert(note(local, 0));
    }
    method.maxLocals = 2 * shadows;
  }

  private List<AbstractInsnNode> definitionsOf(int local) {
    return definitions.computeIfAbsent(local, own -> new ArrayList<>(List.of(PARAMETER)));
  }

  private InsnList note(int local, int definition) {
    InsnList code = new InsnList();
    code.add(new LdcInsnNode(definition));
    code.add(new VarInsnNode(ISTORE, shadows + local));
    return code;
  }

  private InsnList report(int local) {
    InsnList code = new InsnList();
    code.add(new VarInsnNode(ILOAD, shadows + local));
    code.add(new LdcInsnNode(next));
    code.add(new InsnNode(IADD));
    code.add(new MethodInsnNode(INVOKESTATIC, "firstfail/run/Probe", "statement", "(I)V"));
    next += definitionsOf(local).size();
    return code;
  }

  private void widen(FrameNode frame) {
    int slots = frame.local.stream().mapToInt(type -> LONG.equals(type) || DOUBLE.equals(type) ? 2 : 1).sum();
    for (int slot = slots; slot < 2 * shadows; slot++) {
      frame.local.add(slot < shadows ? TOP : INTEGER);
    }
  }

  private static int read(AbstractInsnNode instruction) {
    if (instruction instanceof VarInsnNode load && load.getOpcode() <= ALOAD) {
      return load.var;
    }
    return instruction instanceof IincInsnNode increment ? increment.var : -1;
  }

  private static int written(AbstractInsnNode instruction) {
    if (instruction instanceof VarInsnNode store && store.getOpcode() >= ISTORE && store.getOpcode() <= ASTORE) {
      return store.var;
    }
    return instruction instanceof IincInsnNode increment ? increment.var : -1;
  }

  /** A parameter has a definition, and `this` has none. */
  private static final class Sources extends SourceInterpreter {
    Sources() {
      super(ASM9);
    }

    @Override
    public SourceValue newParameterValue(boolean instance, int local, Type type) {
      return instance && local == 0 ? new SourceValue(1) : new SourceValue(type.getSize(), PARAMETER);
    }
  }
}
