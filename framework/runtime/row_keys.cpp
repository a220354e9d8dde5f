#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <headrace/error.hpp>
#include <headrace/row_keys.hpp>
#include <mutex>

namespace headrace {

/// Holds the values of keys, which equal blocks can share.
struct KeyArray {
  explicit KeyArray(std::vector<RowKey> its_keys) : keys(std::move(its_keys)) {}

  const std::vector<RowKey> keys;
  std::mutex mutex;  ///< It guards `joined`.
  /// This is the result of a join that started with these keys.
  std::weak_ptr<KeyArray> joined;
};

namespace {

/// Keys are compared by their bits, since a time may be NaN.
auto bits_of(const RowKey& key) { return std::bit_cast<std::array<std::uint64_t, 3>>(key); }

/// Returns whether `keys` are those of the parts, end to end.
bool is_join_of(std::span<const RowKey> keys, std::span<const RowKeys> parts) {
  auto next = keys.begin();
  for (const RowKeys& part : parts) {
    for (std::size_t row = 0; row < part.size(); ++row) {
      if (next == keys.end() || bits_of(*next++) != bits_of(part[row])) return false;
    }
  }
  return next == keys.end();
}

/// Joins known keys, of which the first lie in `first`. The branches of a pipeline each gather the
/// same keys, which can outweigh their rows, so an equal result that still exists is shared.
std::shared_ptr<KeyArray> join_keys(KeyArray& first, std::span<const RowKeys> parts) {
  const std::lock_guard lock(first.mutex);
  std::shared_ptr<KeyArray> earlier = first.joined.lock();
  if (earlier && is_join_of(earlier->keys, parts)) return earlier;
  std::size_t count = 0;
  for (const RowKeys& part : parts) count += part.size();
  std::vector<RowKey> keys;
  keys.reserve(count);
  for (const RowKeys& part : parts) {
    for (std::size_t row = 0; row < part.size(); ++row) keys.push_back(part[row]);
  }
  auto joined = std::make_shared<KeyArray>(std::move(keys));
  if (!earlier || earlier->keys.size() < count) first.joined = joined;
  return joined;
}

}  // namespace

/// A block holds the keys of one batch of a source. All the batches that are made from it share it.
struct RowKeys::Block {
  RowKind kind;
  std::size_t size = 0;
  std::shared_ptr<KeyArray> array;
  std::atomic<bool> is_settled = false;
};

RowKeys::RowKeys(RowKind kind, std::vector<RowKey> keys) {
  if (keys.empty()) return;
  *this = pending(std::move(kind), keys.size());
  settle(std::move(keys));
}

RowKeys RowKeys::pending(RowKind kind, std::size_t count) {
  RowKeys keys = lost(std::move(kind));
  keys.size_ = keys.block_->size = count;
  return keys;
}

RowKeys RowKeys::lost(RowKind kind) {
  RowKeys keys;
  keys.block_ = std::make_shared<Block>();
  keys.block_->kind = std::move(kind);
  return keys;
}

void RowKeys::settle(std::vector<RowKey> keys) const {
  if (empty() || block_->is_settled || keys.size() != block_->size) {
    throw Error("keys must be settled once, with a value for each row");
  }
  block_->array = std::make_shared<KeyArray>(std::move(keys));
  block_->is_settled = true;
}

bool RowKeys::are_known() const { return !empty() && block_->is_settled; }

bool RowKeys::are_consecutive() const {
  for (std::size_t row = 1; row < size(); ++row) {
    if ((*this)[row].number != (*this)[row - 1].number + 1) return false;
  }
  return true;
}

const RowKind& RowKeys::kind() const {
  static const RowKind none;
  return block_ ? block_->kind : none;
}

const RowKey& RowKeys::operator[](std::size_t row) const {
  if (are_lost()) {
    throw Error("an earlier stage has added or dropped rows, and has not said which " +
                kind().name + "s are left; it should pick them with Context::select");
  }
  if (!are_known()) throw Error("a stage that reads its rows' keys must override reads_keys");
  if (row >= size_) throw Error("a key was read past the end of a batch");
  return block_->array->keys[index_of(row)];
}

RowKeys RowKeys::pick(std::span<const std::uint32_t> rows) const {
  if (empty()) return *this;
  RowKeys picked;
  if (!rows.empty()) picked.block_ = block_;
  picked.size_ = rows.size();
  picked.picks_.reserve(rows.size());
  for (const std::uint32_t row : rows) {
    if (row >= size_) throw Error("a key was picked past the end of a batch");
    picked.picks_.push_back(static_cast<std::uint32_t>(index_of(row)));
  }
  return picked;
}

RowKeys RowKeys::slice(std::size_t first, std::size_t count) const {
  if (empty()) return *this;
  if (first + count > size()) return lost(kind());
  RowKeys part;
  if (count == 0) return part;
  part.block_ = block_;
  part.size_ = count;
  part.first_ = first_ + first;
  if (!picks_.empty()) {
    const auto picks = std::span(picks_).subspan(first, count);
    part.picks_.assign(picks.begin(), picks.end());
  }
  return part;
}

RowKeys RowKeys::concatenate(std::span<const RowKeys> parts) {
  const auto keyed =
      std::ranges::find_if(parts, [](const RowKeys& part) { return part.block_ != nullptr; });
  if (keyed == parts.end()) return {};
  const auto shares_block = [&](const RowKeys& part) {
    return part.block_ == keyed->block_ && !part.empty();
  };
  if (std::ranges::all_of(parts, shares_block)) {
    RowKeys joined;
    joined.block_ = keyed->block_;
    for (const RowKeys& part : parts) {
      for (std::size_t row = 0; row < part.size_; ++row) {
        joined.picks_.push_back(static_cast<std::uint32_t>(part.index_of(row)));
      }
    }
    joined.size_ = joined.picks_.size();
    return joined;
  }
  if (!std::ranges::all_of(parts, &RowKeys::are_known)) return lost(keyed->kind());
  std::shared_ptr<KeyArray> array = join_keys(*keyed->block_->array, parts);
  RowKeys joined = pending(keyed->kind(), array->keys.size());
  joined.block_->array = std::move(array);
  joined.block_->is_settled = true;
  return joined;
}

bool RowKeys::can_match(const RowKeys& other) const {
  if (empty() || other.empty()) return false;
  return block_ == other.block_ ||
         (kind().name == other.kind().name && are_known() && other.are_known());
}

std::int64_t RowKeys::identity(std::size_t row, const RowKeys& other) const {
  return block_ == other.block_ ? static_cast<std::int64_t>(index_of(row)) : (*this)[row].number;
}

}  // namespace headrace
