/* The host's objects and libraries, in which nvcc wraps fatbins. Only nvJitLink reads them
   in full. */
#include <ar.h>
#include <elf.h>
#include <stdlib.h>

#include "compile/code.h"
#include "compile/reader.h"
#include "compile/words.h"

static Elf64_Shdr section_at(cu_bytes object, const Elf64_Ehdr *header, size_t index,
                             bool *failed) {
  cu_reader reader = cu_reader_at(object, header->e_shoff);
  cu_read_bytes(&reader, index * sizeof(Elf64_Shdr));
  Elf64_Shdr section;
  cu_read_into(&reader, &section, sizeof section);
  *failed |= reader.failed;
  return section;
}

static cu_bytes contents_of(cu_bytes object, Elf64_Shdr section, bool *failed) {
  if (section.sh_type == SHT_NOBITS) return cu_bytes_of("");
  cu_reader reader = cu_reader_at(object, section.sh_offset);
  cu_bytes contents = cu_read_bytes(&reader, section.sh_size);
  *failed |= reader.failed;
  return contents;
}

bool cu_read_object(cu_bytes object, cu_bytes *fatbin) {
  cu_reader reader = {object, false};
  Elf64_Ehdr header;
  cu_read_into(&reader, &header, sizeof header);
  bool failed = reader.failed;
  cu_bytes names =
      contents_of(object, section_at(object, &header, header.e_shstrndx, &failed), &failed);
  *fatbin = cu_bytes_of("");
  for (size_t i = 0; i < header.e_shnum && !failed; i++) {
    Elf64_Shdr section = section_at(object, &header, i, &failed);
    cu_bytes contents = contents_of(object, section, &failed);
    cu_reader name = cu_reader_at(names, section.sh_name);
    if (cu_same(cu_read_string(&name), "__nv_relfatbin")) *fatbin = contents;
  }
  if (failed) return cu_fail(CU_ERROR_COMPILE, "the object is damaged or cut short");
  return fatbin->size ||
         cu_fail(CU_ERROR_COMPILE,
                 "the object has no relocatable device code; make it with nvcc -dc");
}

bool cu_check_library(cu_bytes library) {
  cu_reader reader = cu_reader_at(library, SARMAG);
  while (cu_reader_has_more(&reader)) {
    struct ar_hdr member;
    cu_read_into(&reader, &member, sizeof member);
    reader.failed |= memcmp(member.ar_fmag, ARFMAG, sizeof member.ar_fmag) != 0;
    char digits[sizeof member.ar_size + 1] = "";
    memcpy(digits, member.ar_size, sizeof member.ar_size);
    uint64_t size = strtoull(digits, NULL, 10);
    cu_read_bytes(&reader, size);
    if (reader.rest.size) cu_read_bytes(&reader, size % 2);
  }
  return !reader.failed || cu_fail(CU_ERROR_COMPILE, "the library is damaged or cut short");
}
