#include "data/parquet/layout.h"

#include <map>

#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>

#include "data/parquet/decoder.h"

namespace clickmill::columnar {
namespace {

using parquet::schema::GroupNode;
using parquet::schema::Node;

const GroupNode& as_group(const Node& node) { return static_cast<const GroupNode&>(node); }

bool is_struct(const Node& node) {
  return node.is_group() && !node.is_repeated() && node.logical_type()->is_none();
}

// Writers have wrapped a list's items in two groups, in one, or in none.
int only_leaf_of(const parquet::SchemaDescriptor& schema, const Node& field) {
  const Node* node = &field;
  while (node->is_group()) {
    if (as_group(*node).field_count() != 1 || node->logical_type()->is_map())
      return Layout::kNoLeaf;
    node = as_group(*node).field(0).get();
  }
  const int leaf = schema.ColumnIndex(*node);
  const parquet::ColumnDescriptor& column = *schema.Column(leaf);
  return column.max_repetition_level() <= 1 && can_decode(column) ? leaf : Layout::kNoLeaf;
}

void add_fields(const parquet::SchemaDescriptor& schema, const GroupNode& group,
                const std::string& prefix, Layout& layout) {
  for (int i = 0; i < group.field_count(); ++i) {
    const Node& field = *group.field(i);
    const std::string name = prefix + field.name();
    if (is_struct(field)) {
      add_fields(schema, as_group(field), name + ".", layout);
      continue;
    }
    const int leaf = only_leaf_of(schema, field);
    ColumnShape shape = ColumnShape::kUnreadable;
    if (leaf != Layout::kNoLeaf)
      shape = schema.Column(leaf)->max_repetition_level() > 0 ? ColumnShape::kList
                                                              : ColumnShape::kSingle;
    // In a CSV, pandas gives such an index no name.
    layout.columns.push_back({name.starts_with("__index_level_") ? "" : name, shape});
    layout.leaves.push_back(leaf);
  }
}

// Parquet has no categoricals or durations. pandas and Polars note them in an Arrow schema.
arrow::FieldVector noted_fields(const parquet::FileMetaData& file) {
  if (!file.key_value_metadata()) return {};
  const auto bytes =
      arrow::util::base64_decode(file.key_value_metadata()->Get("ARROW:schema").ValueOr(""));
  arrow::io::BufferReader stream(arrow::Buffer::FromString(bytes.ok() ? *bytes : ""));
  arrow::ipc::DictionaryMemo unused;
  const auto schema = arrow::ipc::ReadSchema(&stream, &unused);
  return schema.ok() ? (*schema)->fields() : arrow::FieldVector();
}

using Types = std::map<std::string, std::shared_ptr<arrow::DataType>>;

// By the names of the columns. A list has the type of its items.
void add_types(const arrow::FieldVector& fields, Types& types) {
  for (const auto& field : fields) {
    const auto& type = field->type();
    if (type->id() == arrow::Type::STRUCT) add_types(field->Flatten(), types);
    types[field->name()] = type->num_fields() == 1 ? type->field(0)->type() : type;
  }
}

void apply_noted_types(const arrow::FieldVector& fields, Layout& layout) {
  constexpr std::array<int64_t, 4> kTicksInASecond = {1, 1'000, 1'000'000, 1'000'000'000};
  Types types;
  add_types(fields, types);
  for (ParquetFile::Column& column : layout.columns) {
    const arrow::DataType* type = types[column.name].get();
    const auto is = [&](arrow::Type::type id) { return type != nullptr && type->id() == id; };
    if (column.shape == ColumnShape::kSingle && is(arrow::Type::DICTIONARY))
      column.shape = ColumnShape::kName;
    if (column.shape == ColumnShape::kSingle && is(arrow::Type::NA))
      column.shape = ColumnShape::kEmpty;
    layout.duration_units.push_back(
        is(arrow::Type::DURATION)
            ? kTicksInASecond.at(static_cast<const arrow::DurationType*>(type)->unit())
            : 0);
  }
}

}  // namespace

Layout layout_of(const parquet::FileMetaData& file) {
  Layout layout;
  add_fields(*file.schema(), *file.schema()->group_node(), "", layout);
  apply_noted_types(noted_fields(file), layout);
  return layout;
}

}  // namespace clickmill::columnar
