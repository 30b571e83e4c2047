// A fixed number of floats, such as a text's or an image's embedding. The tower takes them as they
// are, but for standardising. The key says only whether the cell is missing.

#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text/json.h"
#include "data/cells/vectors.h"
#include "data/kinds/kinds.h"
#include "data/kinds/value_groups.h"

namespace clickmill {
namespace {

bool is_absent(Cell cell) {
  return is_missing_number(cell) || (cell.is_text() && cell.text() == "[]");
}

class VectorEncoder final : public EncoderOf<VectorEncoder> {
 public:
  using EncoderOf::EncoderOf;

  std::optional<Key> encode(Cell cell, const Row& /*row*/) const override {
    return is_absent(cell) ? missing_key() : present_key_;
  }

  // A missing vector is the mean one. Far outliers are held to a limit.
  bool append_numbers(Cell cell, std::vector<float>& numbers) const override {
    const size_t first = numbers.size();
    const int length = feature().centres_size();
    if (is_absent(cell)) {
      numbers.resize(first + length);
      return true;
    }
    if (!append_vector(cell, numbers) || numbers.size() != first + length) return false;
    for (int i = 0; i < length; ++i) {
      float& number = numbers[first + i];
      number =
          std::clamp((number - feature().centres(i)) / feature().spreads(i), -kFurthest, kFurthest);
    }
    return true;
  }

  std::string expected(Cell cell, bool /*from_file*/) const override {
    std::vector<float> numbers;
    if (!append_vector(cell, numbers))
      return fmt::format(
          "a vector: item {} is not a finite number with a point, or has another separator",
          numbers.size() + 1);
    return fmt::format("a vector of {}: it has {}", count_of(feature().centres_size(), "number"),
                       numbers.size());
  }

  void add_groups(const std::vector<std::string>& /*common*/, ValueGroups& groups) const override {
    groups.add("(present)", {present_key_});
  }

  void describe(Json& entry) const override {
    entry["present"] = exported_key(present_key_);
    entry["centres"] = std::vector(feature().centres().begin(), feature().centres().end());
    entry["spreads"] = std::vector(feature().spreads().begin(), feature().spreads().end());
    entry["furthest"] = kFurthest;
  }

 private:
  static constexpr float kFurthest = 30;

  Key present_key_ = hash_of(feature().seed(), 3);
};

class VectorSampler : public Sampler {
 public:
  explicit VectorSampler(const pb::Feature& feature)
      : Sampler(feature), declared_(&kind_of(feature) == &kVectorKind) {}

  bool counts_as_missing(std::string_view cell) const override { return is_absent(cell); }

  // A cell that is wrong is reported, with its line, when rows are encoded.
  bool see(std::string_view cell) override {
    constexpr int64_t kEnoughCells = 5000;
    if (is_absent(cell)) return true;
    numbers_.clear();
    const bool readable = append_vector(cell, numbers_);
    // Zeros often stand for a vector that is not known, and say nothing of the column's kind.
    if (!declared_ && readable && numbers_.size() > 1 &&
        std::ranges::count(numbers_, 0.0F) == std::ssize(numbers_))
      return true;
    if (readable && (declared_ || is_vector_text(cell))) {
      Sums& sums = by_length_[numbers_.size()];
      if (sums.cells++ == 0)
        sums = {1, numbers_, std::vector<double>(numbers_.size()),
                std::vector<double>(numbers_.size())};
      for (size_t i = 0; i < numbers_.size(); ++i) {
        const double offset = static_cast<double>(numbers_[i]) - sums.first[i];
        sums.offsets[i] += offset;
        sums.squares[i] += offset * offset;
      }
      ++vectors_;
    }
    return ++cells_ < kEnoughCells && (declared_ || cells_ < 200 + 2 * vectors_);
  }

  bool recognises(pb::Feature& /*feature*/) const override {
    return 2 * vectors_ > cells_ && usual().first.size() > 1 && 10 * usual().cells >= 9 * vectors_;
  }

  void complete(pb::Feature& feature, const Context& /*context*/) override {
    constexpr size_t kLongest = 16'384;
    if (vectors_ == 0 || usual().first.empty() || usual().first.size() > kLongest) {
      throw bad_input("{} holds no vectors of up to {} numbers, such as [0.12, 0.5]",
                      quoted_text(feature.name()), kLongest);
    }
    const Sums& sums = usual();
    for (size_t i = 0; i < sums.first.size(); ++i) {
      const double mean = sums.offsets[i] / static_cast<double>(sums.cells);
      const auto deviation = static_cast<float>(std::sqrt(
          std::max(0.0, sums.squares[i] / static_cast<double>(sums.cells) - mean * mean)));
      feature.add_centres(static_cast<float>(sums.first[i] + mean));
      feature.add_spreads(std::isnormal(deviation) ? deviation : 1);
    }
  }

 private:
  // Of the vectors of one length. They are measured from the first, so that no digits are lost.
  struct Sums {
    int64_t cells = 0;
    std::vector<float> first;
    std::vector<double> offsets;
    std::vector<double> squares;
  };

  const Sums& usual() const {
    return std::ranges::max_element(by_length_, {},
                                    [](const auto& each) { return each.second.cells; })
        ->second;
  }

  bool declared_;
  int64_t cells_ = 0;
  int64_t vectors_ = 0;
  std::vector<float> numbers_;
  std::map<size_t, Sums> by_length_;
};

std::vector<Declaration> declared_vectors(const DataSettings& settings) {
  return {{"data.vectors", settings.vectors, with_kind(kVectorKind)}};
}

}  // namespace

constinit const Kind kVectorKind = {.name = "vector",
                                    .shown_as = "vector",
                                    .heading = "vectors",
                                    .commas = Kind::Commas::kKept,
                                    .distinct = 1'000'000,
                                    .encoder = Kind::make<Encoder, VectorEncoder>,
                                    .sampler = Kind::make<Sampler, VectorSampler>,
                                    .declarations = declared_vectors};

}  // namespace clickmill
