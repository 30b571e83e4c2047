#include "tests/models/tower_cases.h"

#include "models/catalog.h"
#include "tests/support/signatures.h"

namespace clickmill {
namespace {

pb::ModelSignature signature_for(const ModelSettings& settings, int fields,
                                 const SignatureChange& change) {
  pb::ModelSignature signature = signature_with(std::vector(fields, &kCategoryKind), 0.25);
  for (int f = 0; f < fields; ++f) signature.mutable_features(f)->set_distinct(1 + 5 * f);
  if (find_model(settings.name).input == Model::Input::kSequences) {
    signature.mutable_sequence()->set_window(4);
  }
  if (reads_plain_numbers(settings)) {
    *signature.mutable_features(1) = with_kind(kNumberKind, signature.features(1));
    signature.set_plain_numbers(true);
  }
  const Model& model = find_model(settings.name);
  if (model.experts || model.funnel) add_label(signature);
  if (settings.name == "din") add_histories(signature);
  if (change) change(signature);
  fit_signature(settings, signature, /*keep_tables=*/true);
  return signature;
}

Array index_array(const std::vector<int64_t>& numbers) {
  Array array(numbers.size());
  std::ranges::transform(numbers, array.begin(),
                         [](int64_t number) { return static_cast<double>(number); });
  return array;
}

// Returns how many keys there are. Row b's histories have b % 4 items.
int64_t set_cells(const pb::ModelSignature& signature, int64_t rows, int64_t keys,
                  GraphCase& test) {
  const TableFields fields = fields_by_table(signature)[0];
  std::vector<int64_t> starts = {0};
  std::vector<int64_t> index;
  std::vector<int64_t> offsets = {0};
  for (int field = 0; field < fields.size(); ++field) {
    const bool history = fields.shares_rows[field];
    starts.push_back(starts.back() + (history ? 0 : keys));
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t item = 0; item < (history ? row % 4 : 1); ++item)
        index.push_back(starts.back() - keys + (history ? row + 1 + 2 * item : row) % keys);
      offsets.push_back(std::ssize(index));
    }
  }
  test.input(tensor::kFieldStarts) = index_array(starts);
  test.input(tensor::kIndex) = index_array(index);
  test.input(tensor::kOffsets) = index_array(offsets);
  return starts.back();
}

}  // namespace

void add_label(pb::ModelSignature& signature, pb::Task::Loss loss) {
  pb::Task& task = *signature.add_tasks() = pb::Task(signature.tasks(0));
  task.set_prior(0.125);
  task.set_scale(0.5);
  task.set_loss(loss);
}

void add_histories(pb::ModelSignature& signature) {
  for (const int candidate : {0, 1}) {
    pb::Feature& list = *signature.mutable_features(signature.features_size() - 2 + candidate);
    list = with_kind(kListKind, signature.features(candidate));
    list.set_name(std::to_string(candidate));
    list.set_history_of("candidate");
    list.set_parallel_to("first");
  }
}

GraphCase make_tower_case(ModelSettings settings, int fields, int64_t rows, int64_t keys, Mode mode,
                          const SignatureChange& change) {
  complete_settings(settings);
  GraphCase test;
  const pb::ModelSignature signature = signature_for(settings, fields, change);
  test.graph = build_tower_graph(settings, signature, rows, mode, test.parameters);
  Random random(5);
  test.arguments.inputs.resize(test.graph.inputs.size());
  const int64_t all_keys = set_cells(signature, rows, keys, test);
  test.input(tensor::kEmbeddings) =
      random_array(random, all_keys * signature.tables(0).dim(), 1 / *settings.scale / 2);
  test.input(tensor::kLinearWeights) = random_array(random, all_keys, 0.1);
  for (int t = 0; t < signature.tasks_size(); ++t) {
    test.input(tensor::of_task(t, tensor::kLabels)) =
        (random_array(random, rows) > 0).cast<double>();
    test.input(tensor::of_task(t, tensor::kRowWeights)) = Array::Ones(rows);
  }
  test.input(tensor::kMatches) =
      random_array(random, kMatchNumbers * std::ssize(history_links(signature)) * rows);
  test.input(tensor::kMask) = test.input(tensor::kContinues) = Array::Ones(rows);
  for (int64_t row = 0; row < rows; row += 4) test.input(tensor::kContinues)[row] = 0;
  test.input(tensor::kNumbers) = random_array(random, 2 * rows);
  test.differentiated_inputs = {slot_named(test.graph.inputs, tensor::kLinearWeights),
                                slot_named(test.graph.inputs, tensor::kEmbeddings)};
  test.randomise_parameters(random, 0.4);
  return test;
}

GraphCase make_small_tower_case(const ModelVariant& variant, int fields, int64_t rows,
                                const std::string& width, Mode mode,
                                const SignatureChange& change) {
  SettingValues values = variant.settings();
  values.insert({{"model.width", {width}},
                 {"model.depth", {"2"}},
                 {"model.cross_width", {"3"}},
                 {"model.attention_width", {width}}});
  if (find_model(variant.model).dim) values["model.dim"] = {"3"};
  return make_tower_case(read_settings<ModelSettings>(values), fields, rows, 5, mode, change);
}

}  // namespace clickmill
