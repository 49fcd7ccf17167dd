// Keeps the executables of recent programs under their exact keys.
#include "run/plan_cache.hpp"

#include <list>
#include <unordered_map>

#include "core/keeping.hpp"
#include "cpu/back_end.hpp"
#include "cuda/back_end.hpp"
#include "program/rewrites.hpp"
#include "run/fusion_off.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t most_plans = 1024;
/// Of all keys together. A plan takes about eight times the memory of its key.
constexpr std::size_t most_key_words = std::size_t{1} << 20;

thread_local constinit int fusion_bans = 0;

struct Entry {
    Word hash;
    std::vector<Word> key;
    std::shared_ptr<const Executable> executable;
};

class PlanCache {
public:
    std::shared_ptr<const Executable> find(Word hash, std::span<const Word> key) {
        for (auto [place, end] = by_hash_.equal_range(hash); place != end; ++place) {
            if (!std::ranges::equal(place->second->key, key)) continue;
            entries_.splice(entries_.begin(), entries_, place->second);
            return place->second->executable;
        }
        return nullptr;
    }

    /// Takes the one entry of `list`, and leaves there those that had to make room.
    void add(std::list<Entry>& list) {
        by_hash_.emplace(list.front().hash, list.begin());
        words_ += list.front().key.size();
        entries_.splice(entries_.begin(), list);
        while (entries_.size() > most_plans || words_ > most_key_words) {
            const auto oldest = std::prev(entries_.end());
            auto place = by_hash_.find(oldest->hash);
            while (place->second != oldest) ++place;
            by_hash_.erase(place);
            words_ -= oldest->key.size();
            list.splice(list.end(), entries_, oldest);
        }
    }

private:
    std::list<Entry> entries_;  // the most recently used first
    std::unordered_multimap<Word, std::list<Entry>::iterator> by_hash_;
    std::size_t words_ = 0;
};

/// Never destroyed, since the destructor of a static object may still evaluate.
constinit PlanCache* cache = nullptr;

/// `program` after the rewrites that follow inlining and sharing.
Program finished(Program program, bool is_for_device) {
    split_flat_reads(program);
    if (!is_for_device) compute_under_windows(program);
    hoist_from_broadcasts(program, !is_for_device);
    if (!is_for_device) merge_adjoining_axes(program);
    (is_for_device ? find_narrow_products : find_thin_products)(program);
    if (!is_for_device) {
        find_byte_products(program);
        read_bytes_unconverted(program);
        fold_short_runs_last(program);
    }
    place_outputs(program);
    return program;
}

std::shared_ptr<const Executable> compile(const Numbering& numbering, bool fuses) {
    Program program = numbering.program();
    const bool is_for_device = program.nodes.back().destination->source.place == Place::device;
    const auto back_end = is_for_device ? compile_for_device : compile_for_cpu;
    if (!fuses) {
        place_outputs(program);
        return back_end(std::move(program), false);
    }
    if (!is_for_device) {
        fold_joins_by_pieces(program);
        share_within_formulas(program);
    }
    inline_maps(program);
    if (std::optional<Program> sharing = is_for_device ? std::nullopt : with_shared_maps(program))
        return compile_better_for_cpu(finished(std::move(program), false),
                                      finished(std::move(*sharing), false));
    return back_end(finished(std::move(program), is_for_device), true);
}

}  // namespace

std::shared_ptr<const Executable> executable_for(const Numbering& numbering) {
    const std::span<const Word> key = numbering.key();
    if (fusion_bans > 0 || key.size() > most_key_words) return compile(numbering, fusion_bans == 0);
    const Word hash = hash_of(key);
    {
        const auto lock = lock_kept_things();
        if (auto kept = cache ? cache->find(hash, key) : nullptr) return kept;
    }
    auto executable = compile(numbering, true);
    std::list<Entry> entries{{hash, {key.begin(), key.end()}, executable}};
    const auto lock = lock_kept_things();
    if (!cache) cache = new PlanCache;
    cache->add(entries);
    return executable;
}

void forget_plans() {
    std::unique_ptr<PlanCache> forgotten;
    const auto lock = lock_kept_things();
    forgotten.reset(std::exchange(cache, nullptr));
}

FusionOff::FusionOff() { ++fusion_bans; }
FusionOff::~FusionOff() { --fusion_bans; }
bool FusionOff::is_in_force() { return fusion_bans > 0; }

}  // namespace weft::detail
