#include "models/towers.h"

namespace clickmill {
namespace {

// The previous row's label is the signature's last field, so it arrives as one more embedding.
template <class Cell>
Var recurrent(const Scope& net, const Features& x, const ModelSettings& settings) {
  const int64_t units = *settings.width;
  const int64_t gates = Cell::kGates * units;
  Var h = x.flat() * *settings.scale;
  for (int layer = 0; layer < *settings.depth; ++layer) {
    const Scope own = net / "recurrent" / layer;
    const Var from_input = dense(own / "input", h, gates, 0.5);
    // The variance of PyTorch's initialisation, at which a state fades rather than grows.
    const Var weight = own.param("weight", {units, gates}, Init::lecun(3 * units));
    const Var states =
        recurrence(Cell{}, reshape(from_input, {x.continues[0], x.continues[1], gates}), weight,
                   own.param("bias", {gates}, Init::constant(0)), x.continues);
    h = reshape(states, {-1, units});
    if (net.training()) h = dropout(h, *settings.dropout);
  }
  const Var logit = output(net / "output", h);
  return logit + x.linear();
}

}  // namespace

Var gru(const Scope& net, const Features& x, const ModelSettings& settings) {
  return recurrent<fn::GruCell>(net, x, settings);
}

Var rnn(const Scope& net, const Features& x, const ModelSettings& settings) {
  return recurrent<fn::RnnCell>(net, x, settings);
}

}  // namespace clickmill
