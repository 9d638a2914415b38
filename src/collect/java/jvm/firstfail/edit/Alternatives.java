package firstfail.edit;

import java.util.List;
import java.util.stream.IntStream;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Types;

/** What else a call could have named and still have compiled. */
record Alternatives(Types types) {
  boolean same(TypeMirror left, TypeMirror right) {
    return types.isSameType(types.erasure(left), types.erasure(right));
  }

  /** Other methods of the same class that take and return the same types. */
  List<String> sameArguments(ExecutableElement called) {
    return siblings(called).stream()
        .filter(other -> !other.getSimpleName().equals(called.getSimpleName()))
        .filter(other -> same(other.getReturnType(), called.getReturnType()))
        .filter(other -> matchWithout(other, -1, called))
        .map(other -> other.getSimpleName().toString())
        .toList();
  }

  /** Positions of arguments that an overload does without. */
  List<Integer> droppable(ExecutableElement called) {
    return IntStream.range(0, called.getParameters().size())
        .filter(at -> overloads(called).stream().anyMatch(other -> matchWithout(called, at, other)))
        .boxed()
        .toList();
  }

  /** Types of one more last argument that an overload takes. */
  List<TypeMirror> addable(ExecutableElement called) {
    int last = called.getParameters().size();
    return overloads(called).stream()
        .filter(other -> other.getParameters().size() == last + 1 && matchWithout(other, last, called))
        .map(other -> other.getParameters().get(last).asType())
        .toList();
  }

  private boolean matchWithout(ExecutableElement longer, int without, ExecutableElement shorter) {
    List<? extends VariableElement> rest =
        IntStream.range(0, longer.getParameters().size())
            .filter(at -> at != without)
            .mapToObj(longer.getParameters()::get)
            .toList();
    return rest.size() == shorter.getParameters().size()
        && IntStream.range(0, rest.size())
            .allMatch(at -> same(rest.get(at).asType(), shorter.getParameters().get(at).asType()));
  }

  private static List<ExecutableElement> overloads(ExecutableElement called) {
    return siblings(called).stream().filter(o -> o.getSimpleName().equals(called.getSimpleName())).toList();
  }

  private static List<ExecutableElement> siblings(ExecutableElement called) {
    if (called.getKind() != ElementKind.METHOD || !(called.getEnclosingElement() instanceof TypeElement owner)) {
      return List.of();
    }
    boolean isPublic = called.getModifiers().contains(Modifier.PUBLIC);
    return ElementFilter.methodsIn(owner.getEnclosedElements()).stream()
        .filter(other -> !isPublic || other.getModifiers().contains(Modifier.PUBLIC))
        .toList();
  }
}
