package firstfail.agent;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One call of a wrapped method. The method's own code runs at most once, however often a hook proceeds. */
final class Call {
  /** Finding a method takes longer than most tests do. */
  private static final Map<List<Object>, Original> ORIGINALS = new ConcurrentHashMap<>();

  /** Null for a static method. */
  final Object self;

  final Object[] arguments;
  private final MethodHandles.Lookup owner;
  private final Original original;
  private boolean proceeded;
  private Object result;
  private Throwable thrown;

  /** A wrapped method's own code. */
  private static final class Original {
    /** Takes {@code self} and the array of arguments. */
    final MethodHandle handle;

    final Class<?> returnType;

    Original(MethodHandles.Lookup owner, String name, String descriptor, boolean isStatic)
        throws ReflectiveOperationException {
      Class<?> declaring = owner.lookupClass();
      MethodType type = MethodType.fromMethodDescriptorString(descriptor, declaring.getClassLoader());
      String renamed = name + MethodWrapper.ORIGINAL;
      MethodHandle found =
          isStatic
              ? MethodHandles.dropArguments(owner.findStatic(declaring, renamed, type), 0, Object.class)
              : owner.findVirtual(declaring, renamed, type).asFixedArity();
      handle = found.asType(found.type().generic()).asSpreader(Object[].class, type.parameterCount());
      returnType = type.returnType();
    }
  }

  Call(MethodHandles.Lookup owner, String name, String descriptor, Object self, Object[] arguments)
      throws ReflectiveOperationException {
    this.owner = owner;
    this.self = self;
    this.arguments = arguments;
    List<Object> key = Arrays.asList(owner.lookupClass(), name, descriptor);
    if (!ORIGINALS.containsKey(key)) {
      ORIGINALS.put(key, new Original(owner, name, descriptor, self == null));
    }
    original = ORIGINALS.get(key);
  }

  Object proceed() throws Throwable {
    if (!proceeded) {
      proceeded = true;
      try {
        result = original.handle.invokeExact(self, arguments);
      } catch (Throwable own) {
        thrown = own;
      }
    }
    if (thrown != null) {
      throw thrown;
    }
    return result;
  }

  /** The hook for a method that starts tests and returns nothing. */
  Object proceedUnlessStopped() throws Throwable {
    return Plan.skipIfStopped() ? null : proceed();
  }

  boolean threw(Throwable problem) {
    return problem == thrown;
  }

  Class<?> returnType() {
    return original.returnType;
  }

  /** Read with the wrapped class's own rights, which reach inside a named module. */
  Object field(String name) throws Throwable {
    return owner.unreflectGetter(owner.lookupClass().getDeclaredField(name)).invoke(self);
  }

  /** A class as the wrapped class sees it. */
  Class<?> load(String name) throws ClassNotFoundException {
    return Class.forName(name, false, owner.lookupClass().getClassLoader());
  }
}
