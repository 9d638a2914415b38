package firstfail.agent;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.ToIntFunction;

/** Puts a call of {@link Coverage#enter} before each method's code (JVMS 4.7.3), and moves every offset after it. */
final class EntryProbes extends ClassRewriter {
  /** A multiple of four, since a switch's table is aligned to that. */
  private static final int LENGTH = 8;

  private static final int LONGEST_CODE = 65_535;
  private static final byte LDC_W = 0x13;
  private static final byte INVOKESTATIC = (byte) 0xb8;

  /** The kinds of stack map frame (JVMS 4.7.4), each by its first number. */
  private static final int ONE_ITEM = 64;

  private static final int ONE_ITEM_EXTENDED = 247;
  private static final int SAME_EXTENDED = 251;
  private static final int FULL = 255;
  private static final int OBJECT = 7;
  private static final int UNINITIALIZED = 8;

  private final ToIntFunction<String> numberOf;

  private EntryProbes(byte[] classFile, ToIntFunction<String> numberOf) {
    super(classFile);
    this.numberOf = numberOf;
  }

  static byte[] add(byte[] classFile, ToIntFunction<String> numberOf) throws IOException {
    return new EntryProbes(classFile, numberOf).rewrite();
  }

  @Override
  int rewriteMethods(ConstantPool pool) throws IOException {
    int enter = pool.addMethod("firstfail/agent/Coverage", "enter", "(I)V");
    int methods = in.readUnsignedShort();
    for (int i = 0; i < methods; i++) {
      copy(2); // access
      String name = pool.text(copyCount());
      copy(2); // descriptor
      for (int attributes = copyCount(); attributes > 0; attributes--) {
        // A static initializer runs once, and so says nothing of the test that happened to be first.
        boolean needsProbe = pool.text(copyCount()).equals("Code") && !name.equals("<clinit>");
        byte[] content = read(in.readInt());
        if (needsProbe) {
          content = withProbe(content, pool, pool.addInteger(numberOf.applyAsInt(name)), enter);
        }
        writeAttribute(content);
      }
    }
    return methods;
  }

  private static byte[] withProbe(byte[] attribute, ConstantPool pool, int number, int enter) {
    ByteBuffer from = ByteBuffer.wrap(attribute);
    // A frame may need two more bytes for its offset.
    ByteBuffer to = ByteBuffer.allocate(attribute.length + LENGTH + 2);
    to.putChar((char) Math.max(1, from.getChar())).putChar(from.getChar()); // stack and locals
    int length = from.getInt();
    if (length + LENGTH > LONGEST_CODE) {
      return attribute;
    }
    to.putInt(length + LENGTH).put(LDC_W).putChar((char) number).put(INVOKESTATIC).putChar((char) enter);
    to.putChar((char) 0); // two of `nop`
    move(from, to, length);
    for (int handlers = moveCount(from, to); handlers > 0; handlers--) {
      for (int offset = 0; offset < 3; offset++) {
        to.putChar((char) (from.getChar() + LENGTH));
      }
      move(from, to, 2); // the exception's class
    }
    for (int attributes = moveCount(from, to); attributes > 0; attributes--) {
      String name = pool.text(moveCount(from, to));
      int size = from.getInt();
      int start = to.putInt(size).position();
      moveAttribute(name, size, from, to);
      to.putInt(start - 4, to.position() - start);
    }
    return Arrays.copyOf(to.array(), to.position());
  }

  /** The JVM does not read the offsets in any other attribute. */
  private static void moveAttribute(String name, int size, ByteBuffer from, ByteBuffer to) {
    if (name.equals("StackMapTable")) {
      int frames = moveCount(from, to);
      for (int frame = 0; frame < frames; frame++) {
        moveFrame(from, to, frame == 0 ? LENGTH : 0);
      }
    } else if (name.equals("LineNumberTable")) {
      for (int lines = moveCount(from, to); lines > 0; lines--) {
        int start = from.getChar();
        to.putChar((char) (start == 0 ? 0 : start + LENGTH)).putChar(from.getChar());
      }
    } else if (name.equals("LocalVariableTable") || name.equals("LocalVariableTypeTable")) {
      for (int variables = moveCount(from, to); variables > 0; variables--) {
        // Libraries know a parameter by its starting at 0.
        int start = from.getChar();
        to.putChar((char) (start == 0 ? 0 : start + LENGTH));
        to.putChar((char) (from.getChar() + (start == 0 ? LENGTH : 0)));
        move(from, to, 6);
      }
    } else {
      move(from, to, size);
    }
  }

  /** A frame's offset counts from the frame before it, so only the first one moves. */
  private static void moveFrame(ByteBuffer from, ByteBuffer to, int shift) {
    int kind = from.get() & 0xff;
    if (kind >= ONE_ITEM_EXTENDED) {
      to.put((byte) kind).putChar((char) (from.getChar() + shift));
    } else if (shift == 0) {
      to.put((byte) kind);
    } else {
      to.put((byte) (kind < ONE_ITEM ? SAME_EXTENDED : ONE_ITEM_EXTENDED)).putChar((char) (kind % ONE_ITEM + shift));
    }
    if (kind == FULL) {
      moveTypes(from, to, moveCount(from, to)); // locals
      moveTypes(from, to, moveCount(from, to)); // stack
    } else {
      moveTypes(from, to, kind >= ONE_ITEM && kind <= ONE_ITEM_EXTENDED ? 1 : kind - SAME_EXTENDED);
    }
  }

  private static void moveTypes(ByteBuffer from, ByteBuffer to, int count) {
    for (int i = 0; i < count; i++) {
      byte tag = from.get();
      to.put(tag);
      if (tag == OBJECT || tag == UNINITIALIZED) {
        to.putChar((char) (from.getChar() + (tag == UNINITIALIZED ? LENGTH : 0)));
      }
    }
  }

  private static int moveCount(ByteBuffer from, ByteBuffer to) {
    char count = from.getChar();
    to.putChar(count);
    return count;
  }

  private static void move(ByteBuffer from, ByteBuffer to, int length) {
    byte[] content = new byte[length];
    from.get(content);
    to.put(content);
  }
}
