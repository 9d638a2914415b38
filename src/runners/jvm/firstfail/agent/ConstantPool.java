package firstfail.agent;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** A class file's constants (JVMS 4.4). New ones go at the end, so that the existing code stays valid. */
final class ConstantPool {
  private static final int UTF8 = 1;
  private static final int INTEGER = 3;
  private static final int LONG = 5;
  private static final int DOUBLE = 6;
  private static final int CLASS = 7;
  private static final int STRING = 8;
  private static final int METHOD = 10;
  private static final int NAME_AND_TYPE = 12;

  /** The bytes that follow each tag, for all but UTF8. */
  private static final int[] SIZES = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final DataOutputStream entries = new DataOutputStream(bytes);
  private final String[] texts;
  private int count;

  ConstantPool(DataInputStream in) throws IOException {
    texts = new String[in.readUnsignedShort()];
    count = 1;
    while (count < texts.length) {
      int tag = in.readUnsignedByte();
      if (tag == UTF8) {
        String text = in.readUTF();
        texts[addText(text)] = text;
      } else {
        byte[] content = new byte[SIZES[tag]];
        in.readFully(content);
        entries.write(tag);
        entries.write(content);
        count += tag == LONG || tag == DOUBLE ? 2 : 1;
      }
    }
  }

  String text(int index) {
    return texts[index];
  }

  int addText(String text) throws IOException {
    entries.write(UTF8);
    entries.writeUTF(text);
    return count++;
  }

  int addInteger(int value) throws IOException {
    return add(INTEGER, value >>> 16, value & 0xffff);
  }

  int addString(String text) throws IOException {
    return add(STRING, addText(text));
  }

  int addClass(String path) throws IOException {
    return add(CLASS, addText(path));
  }

  int addMethod(String owner, String name, String descriptor) throws IOException {
    return add(METHOD, addClass(owner), add(NAME_AND_TYPE, addText(name), addText(descriptor)));
  }

  void writeTo(DataOutputStream out) throws IOException {
    if (count > Character.MAX_VALUE) {
      throw new IOException("it has too many constants");
    }
    out.writeShort(count);
    bytes.writeTo(out);
  }

  private int add(int tag, int... references) throws IOException {
    entries.write(tag);
    for (int reference : references) {
      entries.writeShort(reference);
    }
    return count++;
  }
}
