#include <glog/logging.h>

#include "compute/ops.h"

namespace clickmill {
namespace {

// The rule gives gradients in the output's shape; what was broadcast is summed here.
template <class F>
Var binary(const Var& a, const Var& b, const GradientRule& rule = nullptr) {
  const auto summed = [=](const Var& dy, const Var& y) {
    Vars parts = rule(dy, y);
    if (parts[0]) parts[0] = sum_to(parts[0], a.shape());
    if (parts[1]) parts[1] = sum_to(parts[1], b.shape());
    return parts;
  };
  return a.builder().add(op::Map{F{}}, {a, b}, rule ? GradientRule(summed) : nullptr);
}

template <class F>
Var unary(const Var& x) {
  return x.builder().add(op::Map{F{}}, {x}, [](const Var& dy, const Var& y) {
    return Vars{binary<fn::Chain<F>>(dy, y)};
  });
}

}  // namespace

Var operator+(const Var& a, const Var& b) {
  return binary<fn::Add>(a, b, [](const Var& dy, const Var&) { return Vars{dy, dy}; });
}

Var operator-(const Var& a, const Var& b) {
  return binary<fn::Subtract>(a, b, [](const Var& dy, const Var&) { return Vars{dy, dy * -1}; });
}

Var operator*(const Var& a, const Var& b) {
  return binary<fn::Multiply>(a, b, [=](const Var& dy, const Var&) {
    return Vars{dy * b, dy * a};
  });
}

Var square(const Var& x) {
  return binary<fn::Multiply>(x, x, [=](const Var& dy, const Var&) {
    return Vars{dy * x * 2, {}};
  });
}

Var relu(const Var& x) { return unary<fn::Relu>(x); }

Var sigmoid(const Var& x) { return unary<fn::Sigmoid>(x); }

Var exp(const Var& x) { return unary<fn::Exp>(x); }

Var reciprocal(const Var& x) { return unary<fn::Reciprocal>(x); }

Var inverse_root(const Var& x) { return unary<fn::InverseRoot>(x); }

Var at_least(const Var& a, const Var& b) { return binary<fn::AtLeast>(a, b); }

Var add_noise(const Var& x, double deviation) {
  if (deviation == 0) return x;
  GraphBuilder& graph = x.builder();
  const Var u = graph.add(op::Uniform{graph.new_random_stream(), x.shape()}, {});
  const Var v = graph.add(op::Uniform{graph.new_random_stream(), x.shape()}, {});
  return x + deviation * binary<fn::Gaussian>(u, v);
}

Var stop_gradient(const Var& x) { return x.builder().add(op::Map{fn::Identity{}}, {x}); }

Var broadcast(const Var& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  CHECK(broadcast_shape(x.shape(), shape) == shape);
  return x.builder().add(op::Map{fn::Identity{}, shape}, {x},
                         [=](const Var& dy, const Var&) { return Vars{sum_to(dy, x.shape())}; });
}

Var dropout(const Var& x, double rate) {
  if (rate == 0) return x;
  // The backward pass draws the same mask again, which is cheaper than keeping it in memory.
  const auto mask = [x, rate, stream = x.builder().new_random_stream()] {
    return binary<fn::Keep>(x.builder().add(op::Uniform{stream, x.shape()}, {}),
                            x.builder().constant(rate));
  };
  return binary<fn::Multiply>(x, mask(), [=](const Var& dy, const Var&) {
    return Vars{dy * mask(), {}};
  });
}

Var logloss(const Var& logit, const Var& label) {
  return binary<fn::Logloss>(logit, label, [=](const Var& dy, const Var&) {
    return Vars{dy * (sigmoid(logit) - label), {}};
  });
}

Var poisson_loss(const Var& log_mean, const Var& count) {
  return binary<fn::PoissonLoss>(log_mean, count, [=](const Var& dy, const Var&) {
    return Vars{dy * (exp(log_mean) - count), {}};
  });
}

}  // namespace clickmill
