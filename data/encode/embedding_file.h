// Files that give a column's values their embeddings, as `clickmill embeddings` writes them and
// table.pretrained reads them. Beside the values are either a column for each number, or one of
// vectors.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/keys.h"
#include "data/data_settings.h"
#include "data/kinds/encoder.h"
#include "proto/chunk.pb.h"
#include "proto/signature.pb.h"

namespace clickmill {

// The feature that has an embedding for each value or item of a column. Throws if there is none.
const pb::Feature& feature_with_values(const pb::ModelSignature& signature,
                                       const std::string& column);

// The key of one value, or of one item of a list. Throws a CellError if it is of the wrong kind.
Key key_of_value(Cell value, const Encoder& encoder, const pb::Feature& feature,
                 const pb::Layout& layout, int column);

// Calls use(key, embedding) for each row that has one. Throws unless each has `dim` numbers.
void read_embeddings(const std::string& path, const pb::Feature& feature, int dim,
                     const std::function<void(Key, std::span<const float>)>& use);

// Calls use(value, key) once for each value of the feature's column in the files. A file with one
// column, or a .txt, needs no header.
void read_values(const std::string& path, const pb::ModelSignature& signature,
                 const pb::Feature& feature, const DataSettings& settings,
                 const std::function<void(const std::string&, Key)>& use);

}  // namespace clickmill
