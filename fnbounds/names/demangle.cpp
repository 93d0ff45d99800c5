#include "fnbounds/names/demangle.hpp"

#define HAVE_DECL_BASENAME 1  // Or libiberty declares its own, which clashes with glibc's.
#include <libiberty/demangle.h>
#include <pthread.h>

#include <algorithm>

namespace hpcsample::fnbounds {
namespace {

/// libiberty keeps its tables on the stack, and so refuses longer symbols unless it is told not to.
constexpr std::size_t kShortSymbolBytes = 1024;
constexpr std::size_t kMaxSymbolBytes = 256 << 10;
/// A short mangled name can stand for gigabytes of text.
constexpr std::size_t kMaxDemangledBytes = 1 << 20;

struct Demangling {
  std::string symbol;
  int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP;
  std::optional<std::string> result;

  void run() noexcept try {
    const auto collect = [](const char* piece, std::size_t size, void* into) {
      std::string& text = *static_cast<std::string*>(into);
      if (text.append(piece, size).size() > kMaxDemangledBytes) throw std::bad_alloc();
    };
    // Rust comes first: its older names are also valid, but ugly, C++ ones.
    for (const auto demangle : {rust_demangle_callback, cplus_demangle_v3_callback}) {
      std::string text;
      if (demangle(symbol.c_str(), options, collect, &text) == 0) continue;
      result = std::move(text);
      return;
    }
  } catch (const std::bad_alloc&) {
    result.reset();
  }
};

/// An upper bound. Tables and recursion grow with the symbol's length, and one table with its
/// number of templates times its number of references.
std::size_t demangling_stack_bytes(std::string_view symbol) {
  const auto count = [&](char letter) -> std::size_t {
    return std::count(symbol.begin(), symbol.end(), letter);
  };
  return (4 << 20) + 1024 * symbol.size() + 64 * count('I') * (count('R') + count('O'));
}

void demangle_on_large_stack(Demangling& work) {
  work.options |= DMGL_NO_RECURSE_LIMIT;
  const auto run = [](void* argument) -> void* {
    static_cast<Demangling*>(argument)->run();
    return nullptr;
  };
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return;
  pthread_t thread{};
  if (pthread_attr_setstacksize(&attributes, demangling_stack_bytes(work.symbol)) == 0 &&
      pthread_create(&thread, &attributes, run, &work) == 0) {
    pthread_join(thread, nullptr);
  }
  pthread_attr_destroy(&attributes);
}

}  // namespace

std::optional<std::string> demangled(std::string_view symbol) {
  if (symbol.size() > kMaxSymbolBytes) return std::nullopt;
  Demangling work{.symbol = std::string(symbol)};
  symbol.size() <= kShortSymbolBytes ? work.run() : demangle_on_large_stack(work);
  return std::move(work.result);
}

}  // namespace hpcsample::fnbounds
