package firstfail.run;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Enumeration;
import java.util.List;

/** Loads the project's own classes afresh, so that no static state survives from an earlier run. */
final class ProjectLoader extends URLClassLoader {
  static {
    registerAsParallelCapable();
  }

  ProjectLoader(List<String> folders) throws IOException {
    super(new URL[0], getSystemClassLoader());
    for (String folder : folders) {
      addURL(Path.of(folder).toUri().toURL());
    }
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      if (loaded != null) {
        return loaded;
      }
      boolean own = findResource(name.replace('.', '/') + ".class") != null;
      return own ? findClass(name) : super.loadClass(name, resolve);
    }
  }

  /** The same folders are on the system class path; listing both would show each resource twice. */
  @Override
  public Enumeration<URL> getResources(String name) throws IOException {
    return getParent().getResources(name);
  }
}
