// clickmill._native: a LoadedModel for Python. clickmill/_native.pyi has its types.

#include <chrono>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "base/error.h"
#include "base/text/text.h"
#include "data/frames/arrow_frame.h"
#include "inference/loaded_model.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

namespace nb = nanobind;

using Matrix = nb::ndarray<nb::numpy, float, nb::ndim<2>>;
using Predictions = std::pair<Matrix, std::vector<std::string>>;

// Fills a new NumPy array, without the GIL.
Matrix matrix_of(size_t rows, size_t columns, absl::FunctionRef<void(std::span<float>)> fill) {
  auto* numbers = new float[rows * columns];
  const nb::capsule owner(numbers, [](void* own) noexcept { delete[] static_cast<float*>(own); });
  {
    const nb::gil_scoped_release released;
    fill({numbers, rows * columns});
  }
  return {numbers, {rows, columns}, owner};
}

// It borrows a string's text, so the caller keeps the object alive.
Cell cell_of(nb::handle value) {
  if (value.is_none()) return {};
  if (nb::isinstance<nb::bool_>(value)) return Cell::of_truth(value.ptr() == Py_True);
  if (nb::isinstance<nb::str>(value)) return trimmed(nb::cast<std::string_view>(value));
  if (nb::isinstance<nb::float_>(value)) return Cell::of_real(nb::cast<double>(value));
  return Cell::of_integer(nb::cast<int64_t>(value));
}

ArrowArrayStream& stream_in(nb::handle capsule) {
  void* stream = PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream");
  if (stream == nullptr) throw nb::python_error();
  return *static_cast<ArrowArrayStream*>(stream);
}

// From an Arrow stream's capsule, or from the tuple that _cells.py makes.
std::unique_ptr<Frame> frame_of(nb::handle given, CellStorage& storage) {
  if (!nb::isinstance<nb::tuple>(given)) return std::make_unique<ArrowFrame>(stream_in(given));
  const auto names = nb::cast<std::vector<std::string>>(given[0]);
  const auto rows = nb::cast<size_t>(given[1]);
  std::vector<Cell> cells;
  for (const nb::handle value : nb::cast<nb::list>(given[2])) {
    if (!nb::isinstance<nb::list>(value)) {
      cells.push_back(cell_of(value));
      continue;
    }
    std::vector<Cell> items;
    for (const nb::handle item : value) items.push_back(cell_of(item));
    cells.push_back(storage.keep(std::move(items)));
  }
  if (cells.size() != rows * names.size()) throw nb::value_error("a row lacks a cell");
  return std::make_unique<CellFrame>(names, rows, std::move(cells));
}

Predictions predict(const LoadedModel& model, nb::handle rows, nb::handle context) {
  using namespace std::chrono;
  CellStorage storage;
  const std::unique_ptr<Frame> frame = frame_of(rows, storage);
  const std::unique_ptr<Frame> shared = context.is_none() ? nullptr : frame_of(context, storage);
  if (shared && shared->rows() != 1) throw bad_input("a context must be one row");
  // Taking the GIL may mean a wait, so Ctrl-C is looked for only now and then.
  const auto heed_signals = [last = steady_clock::now()]() mutable {
    if (steady_clock::now() - last < 100ms) return;
    const nb::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    last = steady_clock::now();
  };
  Predictions result;
  result.first =
      matrix_of(frame->rows(), model.signature().tasks_size(), [&](std::span<float> out) {
        result.second = model.predict(*frame, out, shared.get(), heed_signals);
      });
  return result;
}

void raise_in_python(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const char* type = error.exit_code() == kExitBadInput ? "InputError" : "Error";
    PyErr_SetString(nb::module_::import_("clickmill._errors").attr(type).ptr(),
                    printable(error.what()).c_str());
  }
}

}  // namespace
}  // namespace clickmill

// NOLINTNEXTLINE(readability-identifier-naming, performance-unnecessary-value-param)
NB_MODULE(_native, module) {
  using namespace clickmill;
  nb::set_leak_warnings(false);  // A model that is still in use at exit is no fault.
  nb::register_exception_translator(raise_in_python);
  module.attr("__version__") = CLICKMILL_VERSION;
  nb::class_<LoadedModel>(module, "LoadedModel")
      .def("__init__",
           [](LoadedModel* self, const nb::bytes& folder, int threads,
              const std::string& precision) {
             const Path path = folder.c_str();
             const nb::gil_scoped_release released;
             new (self) LoadedModel(path, threads, precision);
           })
      .def_prop_ro("checkpoint",
                   [](const LoadedModel& self) { return self.manifest().checkpoint(); })
      .def_prop_ro("columns", &LoadedModel::columns)
      .def_prop_ro("labels", [](const LoadedModel& self) { return label_names(self.signature()); })
      .def_prop_ro("counts_ticks",
                   [](const LoadedModel& self) { return self.signature().durations_as_ticks(); })
      .def("refuse_if_ticks",
           [](const LoadedModel& self, std::string_view column) {
             self.encoder().refuse_if_ticks(trimmed(column));
           })
      .def("predict", predict, nb::arg(), nb::arg().none())
      .def("embeddings", [](const LoadedModel& self, const nb::capsule& stream) {
        const ArrowFrame values(stream_in(stream));
        if (values.columns().size() != 1) throw bad_input("give single values, and not dicts");
        return matrix_of(values.rows(), self.embedding_size(values.columns()[0].name),
                         [&](std::span<float> out) { self.embeddings(values, out); });
      });
}
