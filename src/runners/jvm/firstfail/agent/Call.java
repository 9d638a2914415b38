package firstfail.agent;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** One call of a wrapped method. The method's own code runs at most once, however often a hook proceeds. */
final class Call {
  /** Null for a static method. */
  final Object self;

  final Object[] arguments;
  private final MethodHandles.Lookup owner;
  private final MethodHandle original;
  private boolean proceeded;
  private Object result;
  private Throwable thrown;

  Call(MethodHandles.Lookup owner, String name, String descriptor, Object self, Object[] arguments)
      throws ReflectiveOperationException {
    this.owner = owner;
    this.self = self;
    this.arguments = arguments;
    Class<?> declaring = owner.lookupClass();
    MethodType type = MethodType.fromMethodDescriptorString(descriptor, declaring.getClassLoader());
    String renamed = name + MethodWrapper.ORIGINAL;
    original =
        self == null
            ? owner.findStatic(declaring, renamed, type)
            : owner.findVirtual(declaring, renamed, type).bindTo(self);
  }

  Object proceed() throws Throwable {
    if (!proceeded) {
      proceeded = true;
      try {
        result = original.invokeWithArguments(arguments);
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
    return Plan.cutIfStopped() ? null : proceed();
  }

  boolean threw(Throwable problem) {
    return problem == thrown;
  }

  Class<?> returnType() {
    return original.type().returnType();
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
