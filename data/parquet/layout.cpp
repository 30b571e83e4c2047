#include "data/parquet/layout.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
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

// Parquet has no categorical type. pandas and Polars keep theirs in a note of the Arrow schema.
void mark_categoricals(const arrow::KeyValueMetadata& notes, Layout& layout) {
  const arrow::Result<std::string> note = notes.Get("ARROW:schema");
  if (!note.ok()) return;
  const arrow::Result<std::string> bytes = arrow::util::base64_decode(*note);
  if (!bytes.ok()) return;
  arrow::io::BufferReader stream(arrow::Buffer::FromString(*bytes));
  arrow::ipc::DictionaryMemo unused;
  const auto schema = arrow::ipc::ReadSchema(&stream, &unused);
  if (!schema.ok()) return;
  for (ParquetFile::Column& column : layout.columns) {
    const auto field = (*schema)->GetFieldByName(column.name);
    if (field && field->type()->id() == arrow::Type::DICTIONARY &&
        column.shape == ColumnShape::kSingle)
      column.shape = ColumnShape::kName;
  }
}

}  // namespace

Layout layout_of(const parquet::FileMetaData& file) {
  Layout layout;
  add_fields(*file.schema(), *file.schema()->group_node(), "", layout);
  if (file.key_value_metadata()) mark_categoricals(*file.key_value_metadata(), layout);
  return layout;
}

}  // namespace clickmill::columnar
