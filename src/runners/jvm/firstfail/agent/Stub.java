package firstfail.agent;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A method whose body is {@code return Hooks.dispatch(MethodHandles.lookup(), name, descriptor, this, arguments)}. It
 * has no branches, so it needs no stack map.
 */
final class Stub {
  private static final int ACONST_NULL = 0x01;
  private static final int BIPUSH = 0x10;
  private static final int LDC_W = 0x13;
  private static final int ILOAD = 0x15;
  private static final int ALOAD = 0x19;
  private static final int ALOAD_0 = 0x2a;
  private static final int AASTORE = 0x53;
  private static final int DUP = 0x59;
  private static final int ARETURN = 0xb0;
  private static final int RETURN = 0xb1;
  private static final int INVOKESTATIC = 0xb8;
  private static final int ANEWARRAY = 0xbd;
  private static final int CHECKCAST = 0xc0;

  /** The five arguments of dispatch, and the array, index and value of a store. */
  private static final int MAX_STACK = 8;

  private static final String LOOKUP = "Ljava/lang/invoke/MethodHandles$Lookup;";
  private static final String DISPATCH =
      "(" + LOOKUP + "Ljava/lang/String;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;";

  /** Objects, ints and booleans: all that the wrapped methods take. */
  private static final Pattern PARAMETER = Pattern.compile("\\[?L[^;]+;|I|Z");

  private static final Pattern SIGNATURE = Pattern.compile("\\(((?:" + PARAMETER + ")*)\\)(?:V|L([^;]+);)");

  private final ByteArrayOutputStream code = new ByteArrayOutputStream();
  private final List<String> parameters = new ArrayList<>();
  private final ConstantPool pool;
  private final int access;
  private final String name;
  private final String descriptor;

  /** Null for void. */
  private final String returned;

  Stub(ConstantPool pool, int access, String name, String descriptor) throws IOException {
    this.pool = pool;
    this.access = access;
    this.name = name;
    this.descriptor = descriptor;
    Matcher signature = SIGNATURE.matcher(descriptor);
    if (!signature.matches()) {
      throw new IOException("this version has " + name + descriptor);
    }
    for (Matcher parameter = PARAMETER.matcher(signature.group(1)); parameter.find(); ) {
      parameters.add(parameter.group());
    }
    returned = signature.group(2);
  }

  /** Writes a method_info (JVMS 4.6) whose only attribute is its code (JVMS 4.7.3). */
  void writeTo(DataOutputStream out) throws IOException {
    assemble();
    out.writeShort(access);
    out.writeShort(pool.addText(name));
    out.writeShort(pool.addText(descriptor));
    out.writeShort(1);
    out.writeShort(pool.addText("Code"));
    out.writeInt(12 + code.size());
    out.writeShort(MAX_STACK);
    out.writeShort(1 + parameters.size());
    out.writeInt(code.size());
    code.writeTo(out);
    out.writeInt(0); // no exception handlers and no attributes
  }

  private void assemble() throws IOException {
    boolean isStatic = Modifier.isStatic(access);
    withConstant(INVOKESTATIC, pool.addMethod("java/lang/invoke/MethodHandles", "lookup", "()" + LOOKUP));
    withConstant(LDC_W, pool.addString(name));
    withConstant(LDC_W, pool.addString(descriptor));
    emit(isStatic ? ACONST_NULL : ALOAD_0);
    emit(BIPUSH, parameters.size());
    withConstant(ANEWARRAY, pool.addClass("java/lang/Object"));
    for (int i = 0; i < parameters.size(); i++) {
      emit(DUP, BIPUSH, i);
      loadBoxed(parameters.get(i), isStatic ? i : i + 1);
      emit(AASTORE);
    }
    withConstant(INVOKESTATIC, pool.addMethod("firstfail/agent/Hooks", "dispatch", DISPATCH));
    if (returned == null) {
      emit(RETURN);
    } else {
      withConstant(CHECKCAST, pool.addClass(returned));
      emit(ARETURN);
    }
  }

  private void loadBoxed(String type, int slot) throws IOException {
    if (type.endsWith(";")) {
      emit(ALOAD, slot);
    } else {
      String box = type.equals("I") ? "java/lang/Integer" : "java/lang/Boolean";
      emit(ILOAD, slot);
      withConstant(INVOKESTATIC, pool.addMethod(box, "valueOf", "(" + type + ")L" + box + ";"));
    }
  }

  private void withConstant(int opcode, int index) {
    emit(opcode, index >> 8, index);
  }

  private void emit(int... bytes) {
    for (int each : bytes) {
      code.write(each);
    }
  }
}
