#include "queue/order.h"

#include <stdlib.h>
#include <string.h>

#include "queue/batch.h"

/* Past this many separate ranges of one resource on one stream, the nearest two become one. */
enum { MAX_MARKS_PER_STREAM = 32 };

static cu_epoch latest_epoch;
/* Rises with all work on an exposed resource, so that a stream can tell that there was none. */
static uint64_t exposures;

static uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }
static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

static bool sees_memory_of(const cu_device *device, const cu_device *home) {
  return device == home || device->peers >> home->index & 1;
}

bool cu_can_reach(const cu_stream *stream, const cu_resource *resource) {
  return resource->host_visible ? stream->device->driver == resource->device->driver
                                : sees_memory_of(stream->device, resource->device);
}

cu_epoch cu_latest_epoch(void) { return latest_epoch; }

cu_epoch cu_start_epoch(cu_stream *stream) {
  stream->epoch = ++latest_epoch;
  return latest_epoch - 1;
}

/* How much of `other` is sure to be done before the next work of `stream`. */
static cu_epoch known_epoch(const cu_stream *stream, const cu_stream *other) {
  if (stream == other) return UINT64_MAX;
  bool listed = stream && other->index < stream->followed_count;
  return larger(other->finished, listed ? stream->followed[other->index] : 0);
}

static bool conflicts(const cu_mark *mark, const cu_use *use) {
  return (mark->writes || use->writes) && mark->begin < use->end && use->begin < mark->end;
}

cu_epoch cu_needed_epoch(const cu_stream *stream, const cu_stream *other, cu_uses uses) {
  /* Any work may reach an exposed resource through a pointer that cu cannot see. */
  cu_epoch needed =
      stream && sees_memory_of(stream->device, other->device) ? other->exposed_use : 0;
  for (const cu_use *use = uses.items; use < uses.items + uses.count; use++) {
    const cu_resource *resource = use->resource;
    if (resource->exposed && cu_can_reach(other, resource)) needed = other->used;
    for (size_t i = 0; i < resource->mark_count; i++) {
      const cu_mark *mark = &resource->marks[i];
      if (mark->stream == other && conflicts(mark, use)) needed = larger(needed, mark->epoch);
    }
  }
  return needed > known_epoch(stream, other) ? needed : 0;
}

static CU_APART bool must_wait_for_exposed(cu_stream *stream, cu_uses uses) {
  for (const cu_stream *other = cu_first_stream(); other; other = other->next)
    if (cu_needed_epoch(stream, other, uses)) return true;
  if (stream) stream->exposures_seen = exposures;
  return false;
}

bool cu_must_wait(cu_stream *stream, cu_uses uses) {
  bool exposed = stream && stream->exposures_seen != exposures;
  for (size_t u = 0; u < uses.count; u++) {
    const cu_resource *resource = uses.items[u].resource;
    exposed |= resource->exposed;
    for (size_t i = 0; i < resource->mark_count; i++) {
      const cu_mark *mark = &resource->marks[i];
      if (CU_RARELY(mark->stream != stream) && conflicts(mark, &uses.items[u]) &&
          mark->epoch > known_epoch(stream, mark->stream))
        return true;
    }
  }
  return CU_RARELY(exposed) && must_wait_for_exposed(stream, uses);
}

static bool covers(const cu_mark *outer, const cu_mark *inner) {
  return outer->begin <= inner->begin && inner->end <= outer->end && outer->writes >= inner->writes;
}

/* Whether whatever would wait for `old` loses nothing by waiting for `added` alone. */
static bool supersedes(const cu_mark *added, const cu_mark *old) {
  return covers(added, old) && (added->writes || added->stream == old->stream) &&
         old->epoch <= known_epoch(added->stream, old->stream);
}

static uint64_t gap_between(const cu_mark *a, const cu_mark *b) {
  uint64_t begin = larger(a->begin, b->begin), end = smaller(a->end, b->end);
  return begin > end ? begin - end : 0;
}

static void drop_needless_marks(cu_resource *resource, const cu_mark *added) {
  size_t kept = 0;
  for (size_t i = 0; i < resource->mark_count; i++) {
    const cu_mark *mark = &resource->marks[i];
    if (mark->epoch > mark->stream->finished && !supersedes(added, mark))
      resource->marks[kept++] = *mark;
  }
  resource->mark_count = kept;
}

/* A mark that `added` continues exactly, or the nearest one if its stream has too many. */
static cu_mark *mark_to_widen(cu_resource *resource, const cu_mark *added) {
  cu_mark *nearest = NULL;
  size_t count = 0;
  for (cu_mark *mark = resource->marks; mark < resource->marks + resource->mark_count; mark++) {
    if (mark->stream != added->stream || mark->writes != added->writes) continue;
    if (mark->epoch == added->epoch && !gap_between(mark, added)) return mark;
    if (!nearest || gap_between(mark, added) < gap_between(nearest, added)) nearest = mark;
    count++;
  }
  return count < MAX_MARKS_PER_STREAM ? NULL : nearest;
}

static bool grow_marks(cu_resource *resource) {
  cu_mark *marks = cu_allocate(2 * resource->mark_capacity, sizeof *marks);
  if (!marks) return false;
  memcpy(marks, resource->marks, resource->mark_count * sizeof *marks);
  if (resource->marks != resource->inline_marks) free(resource->marks);
  resource->marks = marks;
  resource->mark_capacity *= 2;
  return true;
}

static CU_APART bool add_mark(cu_resource *resource, cu_mark added) {
  drop_needless_marks(resource, &added);
  cu_mark *mark = mark_to_widen(resource, &added);
  if (mark) {
    added.begin = smaller(added.begin, mark->begin);
    added.end = larger(added.end, mark->end);
  } else {
    if (resource->mark_count == resource->mark_capacity && !grow_marks(resource)) return false;
    mark = &resource->marks[resource->mark_count++];
  }
  *mark = added;
  return true;
}

static bool has_mark(const cu_resource *resource, const cu_mark *wanted) {
  for (size_t i = 0; i < resource->mark_count; i++) {
    const cu_mark *mark = &resource->marks[i];
    if (mark->epoch == wanted->epoch && covers(mark, wanted)) return true;
  }
  return false;
}

bool cu_note_uses(cu_stream *stream, cu_uses uses) {
  cu_epoch epoch = stream->used = stream->epoch;
  for (size_t i = 0; i < uses.count; i++) {
    const cu_use *use = &uses.items[i];
    cu_mark mark = {stream, epoch, use->begin, use->end, use->writes};
    if (CU_RARELY(!has_mark(use->resource, &mark)) && !add_mark(use->resource, mark)) return false;
    use->resource->write_count += use->writes;
    if (CU_RARELY(use->resource->exposed)) {
      stream->exposed_use = epoch;
      exposures++;
    }
  }
  return true;
}

bool cu_note_repeated_uses(cu_stream *stream, cu_uses uses) {
  cu_epoch epoch = stream->epoch;
  if (CU_RARELY(stream->exposures_seen != exposures)) return false;
  for (const cu_use *use = uses.items; use < uses.items + uses.count; use++) {
    cu_resource *resource = use->resource;
    const cu_mark *mark = resource->marks;
    if (CU_RARELY(resource->mark_count != 1 || resource->exposed || mark->epoch != epoch ||
                  !covers(mark, &(cu_mark){stream, epoch, use->begin, use->end, use->writes})))
      return false;
    resource->write_count += use->writes;
  }
  stream->used = epoch;
  return true;
}

bool cu_note_followed(cu_stream *stream, const cu_stream *other, cu_epoch epoch) {
  cu_queue_lock();
  size_t count = stream->followed_count;
  bool ok = cu_reserve(&stream->followed, &stream->followed_count, other->index + 1, sizeof epoch);
  if (ok) {
    while (count < stream->followed_count) stream->followed[count++] = 0;
    stream->followed[other->index] = larger(stream->followed[other->index], epoch);
  }
  cu_queue_unlock();
  return ok;
}

void cu_forget_followed(cu_stream *stream) {
  cu_queue_lock();
  for (size_t i = 0; i < stream->followed_count; i++) stream->followed[i] = 0;
  stream->exposures_seen = 0;
  cu_queue_unlock();
}

uint64_t cu_resource_version(const cu_resource *resource) {
  cu_queue_lock();
  uint64_t version = resource->exposed || resource->host_visible ? 0 : resource->write_count + 1;
  cu_queue_unlock();
  return version;
}

void cu_resource_expose(cu_resource *resource) {
  cu_queue_lock();
  bool has_new_work = !resource->exposed && resource->mark_count;
  resource->exposed = true;
  for (size_t i = 0; has_new_work && i < resource->mark_count; i++) {
    const cu_mark *mark = &resource->marks[i];
    mark->stream->exposed_use = larger(mark->stream->exposed_use, mark->epoch);
    exposures++;
  }
  cu_queue_unlock();
  if (!has_new_work) return;
  for (cu_stream *stream = cu_first_stream(); stream; stream = stream->next)
    cu_batch_send_quietly(stream);
}
