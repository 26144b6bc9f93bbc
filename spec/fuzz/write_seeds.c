/* Writes each target's first inputs into seeds/TARGET, given seed.cu as PTX with
   debug information. */
#include <stdio.h>
#include <stdlib.h>

#include "compile/cache.h"

static const char *const names[] = {
    "_ZN12_GLOBAL__N_11fILb1EJiPKfEEEvPFvT_EDpT0_",
    "__nv_static_2__ab_Z1fRA3_S_St4pairIidE",
    "struct P { half a; }; P p, const float *x",
    "::space::walk<2, Base>",
    "--pre-include=a.h",
    "SQUARE(x)",
    "sm_90a",
};
static const char *const sources[] = {
    "\xef\xbb\xbf/* a */ // b\r\n#define N \\\n 1\n#include <stdint.h>\n # include \"../a.h\"\n",
    "#define HAS_INCLUDE(x) __has_include(x)\n#if __has_include(\"./c.h\") && HAS_INCLUDE(N)\n",
    "a.h(1): catastrophic error: cannot open source file \"b.h\"\nerror: identifier \"size_t\"\n",
    "a(1): warning #47-D: (declared at line 2 of limits.h)\n  more\n",
    "namespace \"std\" has no member \"min\"",
};
static const char *const formats[] = {
    "\4f", "\20>Zd", "\14(2,3)e", "\30T{T{d:a:i:b:}:s:xxxxi:c:}", "\10T{>(2)h:a:<h:b:=2s:c:}",
};
static const char *const npy_headers[] = {
    "{\"shape\": (2L, 3L), \"fortran_order\": False, u'descr': '>c8'}",
    ("{'descr': [('a', '>i2', (2,)), ('', '|V1'), (('title', 'b\\xe9'), [('c', '|S2')])], "
     "'fortran_order': True, 'shape': (1, 2), }\n"),
    "\x93NUMPY\1\1\1\1",
};

static void write_seed(const char *target, const char *data, size_t size) {
  static int serial;
  char path[64];
  snprintf(path, sizeof path, "seeds/%s/%d", target, serial++);
  FILE *file = fopen(path, "w");
  if (file && fwrite(data, 1, size, file) == size && fclose(file) == 0) return;
  perror(path);
  exit(EXIT_FAILURE);
}

static void write_texts(const char *target, const char *const *texts, size_t count) {
  for (size_t i = 0; i < count; i++) write_seed(target, texts[i], strlen(texts[i]));
}

static void write_debug(cu_arena *arena, const cu_debug_info *debug) {
  cu_text text = {0};
  cu_text_add_bytes(&text, &debug->abbreviations.size, 2);
  cu_text_add_bytes(&text, debug->abbreviations.data, debug->abbreviations.size);
  cu_text_add_bytes(&text, debug->entries.data, debug->entries.size);
  write_seed("debug", cu_arena_finish(arena, &text), text.length);
}

static void write_cache_entry(cu_arena *arena, const char *ptx, const char *symbol,
                              cu_debug_info debug) {
  const char *sections = strstr(ptx, ".section");
  cu_artifact artifact = {.ptx = {ptx, (size_t)(sections - ptx)}, .cubin = {"", 0}, .log = "log"};
  CU_APPEND(arena, artifact.debug, debug);
  CU_APPEND(arena, artifact.instance_symbols, symbol);
  CU_APPEND(arena, artifact.dependencies, (cu_dependency){.path = "a.h"});
  cu_text text = {0};
  cu_encode_entry(&text, (cu_digest){0}, &artifact);
  write_seed("cache", cu_arena_finish(arena, &text) + sizeof(cu_digest),
             text.length - sizeof(cu_digest));
}

int main(int argc, char **argv) {
  cu_arena arena = {0};
  cu_bytes ptx;
  cu_listing listing;
  cu_debug_info debug;
  if (argc != 2 || !cu_read_file(&arena, argv[1], CU_MAX_CODE_BYTES, &ptx) ||
      !cu_read_ptx(&arena, ptx.data, &listing, &debug)) {
    puts(argc == 2 ? cu_error_message() : "usage: write_seeds PTX");
    return EXIT_FAILURE;
  }
  write_debug(&arena, &debug);
  write_cache_entry(&arena, ptx.data, listing.kernels.items[0].symbol, debug);
  write_texts("name", &listing.kernels.items[0].symbol, 1);
  write_texts("name", names, CU_COUNT(names));
  write_texts("source", sources, CU_COUNT(sources));
  write_texts("format", formats, CU_COUNT(formats));
  write_texts("npy", npy_headers, CU_COUNT(npy_headers));
  cu_arena_free(&arena);
  return EXIT_SUCCESS;
}
