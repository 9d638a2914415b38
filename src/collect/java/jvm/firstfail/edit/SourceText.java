package firstfail.edit;

import java.nio.file.Path;
import javax.tools.SimpleJavaFileObject;

/** A source file whose text is already decoded, so that offsets mean the same everywhere. */
final class SourceText extends SimpleJavaFileObject {
  private final String text;

  SourceText(Path file, String text) {
    super(file.toUri(), Kind.SOURCE);
    this.text = text;
  }

  @Override
  public String getCharContent(boolean ignoreEncodingErrors) {
    return text;
  }
}
