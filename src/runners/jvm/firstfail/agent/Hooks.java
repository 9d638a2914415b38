package firstfail.agent;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.invoke.MethodHandles;
import java.security.ProtectionDomain;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Which methods are wrapped, and what runs in their place. */
public final class Hooks implements ClassFileTransformer {
  interface Hook {
    Object around(Call call) throws Throwable;
  }

  /** By class name, then method name. Complete before the first class is transformed. */
  private static final Map<String, Map<String, Hook>> HOOKS = new HashMap<>();

  private static final Set<String> OPTIONAL = new HashSet<>();

  Hooks() {}

  static void add(String className, String method, Hook hook) {
    HOOKS.computeIfAbsent(className, name -> new HashMap<>()).put(method, hook);
  }

  /** For a method that only some versions of its class have. */
  static void addIfPresent(String className, String method, Hook hook) {
    add(className, method, hook);
    OPTIONAL.add(method);
  }

  /** What every wrapped method calls. When a hook fails, the method behaves as if it had none. */
  public static Object dispatch(
      MethodHandles.Lookup owner, String method, String descriptor, Object self, Object[] arguments) throws Throwable {
    Call call = new Call(owner, method, descriptor, self, arguments);
    try {
      return HOOKS.get(owner.lookupClass().getName()).get(method).around(call);
    } catch (Throwable problem) {
      if (!call.threw(problem)) {
        SharedFolder.noteFailure("handle " + owner.lookupClass().getSimpleName() + "." + method, problem);
      }
      return call.proceed();
    }
  }

  @Override
  public byte[] transform(ClassLoader loader, String path, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
    if (loader == null || path == null) {
      return null;
    }
    String name = path.replace('/', '.');
    Map<String, Hook> hooks = HOOKS.get(name);
    if (hooks == null) {
      return null;
    }
    try {
      // Some loaders, such as OSGi's, hide the boot class path.
      Class.forName(Hooks.class.getName(), false, loader);
      return MethodWrapper.wrap(bytes, hooks.keySet(), OPTIONAL);
    } catch (ClassNotFoundException | IOException | RuntimeException problem) {
      SharedFolder.noteFailure("adapt " + name, problem);
      return null;
    }
  }
}
