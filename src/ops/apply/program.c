/* The programs that a context or a GPU keeps loaded. The least recently used one makes way for a
 * new one. */
#include "ops/apply/program.h"

#include "ops/apply/cache.h"

#include <stdlib.h>

#define SHELF_SIZE 32

typedef struct shelved_program {
    vc_builder key;
    vc_program program;
} shelved_program;

typedef struct shelf {
    const vc_toolchain *toolchain;
    void *owner;
    int count;
    shelved_program entries[SHELF_SIZE]; /* the last one used comes first */
} shelf;

static void drop_last(shelf *kept) {
    shelved_program *last = &kept->entries[--kept->count];
    kept->toolchain->unload(kept->owner, &last->program);
    vc_builder_release(&last->key);
}

static void release(vicinal_context *context, void *state) {
    shelf *kept = state;
    while (kept->count > 0) {
        drop_last(kept);
    }
    vc_release(context, kept);
}

static void move_to_front(shelf *kept, int index) {
    const shelved_program moved = kept->entries[index];
    memmove(kept->entries + 1, kept->entries, (size_t)index * sizeof moved);
    kept->entries[0] = moved;
}

/* The key holds all that a program depends on and that can be known without asking the file
 * system. */
static void write_key(const vc_recipe *recipe, vc_builder *key) {
    static const char *const variables[] = {
        "VICINAL_CC", "CC", "VICINAL_NVRTC", "PATH", "VICINAL_CACHE_DIR", "XDG_CACHE_HOME", "HOME"};
    const int numbers[] = {(int)recipe->frame, recipe->target};
    vc_append_bytes(key, numbers, sizeof numbers);
    for (int i = 0; i < VC_COUNT(variables); i++) {
        const char *value = getenv(variables[i]);
        vc_append_bytes(key, value ? value : "", value ? strlen(value) + 1 : 1);
    }
    vc_compose_head(recipe, key);
    vc_compose_tail(recipe, key);
}

static vicinal_status build(const vc_recipe *recipe, vc_builder *code, vc_builder *name,
                            vc_builder *product, vc_program *program) {
    const vc_toolchain *toolchain = recipe->toolchain;
    VC_TRY(toolchain->identify(recipe, name));
    vc_compose_head(recipe, name);
    vc_compose_tail(recipe, name);
    vc_compose_head(recipe, code);
    vc_compose_frame(recipe, code);
    vc_compose_tail(recipe, code);
    VC_TRY(vc_built(code));
    vc_append_format(name, "%016llx\n", (unsigned long long)vc_digest(0, code->data, code->size));
    VC_TRY(vc_built(name));
    if (vc_cache_read(name, product) && toolchain->load(recipe, product, program) == VICINAL_OK) {
        return VICINAL_OK;
    }
    vc_builder_release(product);
    VC_TRY(toolchain->compile(recipe, code->data, product));
    VC_TRY(toolchain->load(recipe, product, program));
    vc_cache_write(name, product);
    return VICINAL_OK;
}

/* Builds a program and adds it to the shelf. On success the shelf owns the key. */
static vicinal_status add(const vc_recipe *recipe, shelf *kept, vc_builder *key) {
    vc_builder code = {.context = recipe->context};
    vc_builder name = code;
    vc_builder product = code;
    vc_program program = {0};
    const vicinal_status status = build(recipe, &code, &name, &product, &program);
    vc_builder_release(&code);
    vc_builder_release(&name);
    vc_builder_release(&product);
    VC_TRY(status);
    if (kept->count == SHELF_SIZE) {
        drop_last(kept);
    }
    kept->entries[kept->count++] = (shelved_program){*key, program};
    *key = code;
    return VICINAL_OK;
}

static vicinal_status find(const vc_recipe *recipe, shelf *kept, vc_builder *key) {
    write_key(recipe, key);
    VC_TRY(vc_built(key));
    for (int i = 0; i < kept->count; i++) {
        const vc_builder *other = &kept->entries[i].key;
        if (other->size == key->size && memcmp(other->data, key->data, key->size) == 0) {
            move_to_front(kept, i);
            return VICINAL_OK;
        }
    }
    VC_TRY(add(recipe, kept, key));
    move_to_front(kept, kept->count - 1);
    return VICINAL_OK;
}

vicinal_status vc_rule_program(const vc_recipe *recipe, vc_program *program) {
    shelf *kept = recipe->kept->state;
    if (!kept) {
        kept = vc_allocate(recipe->context, sizeof *kept);
        if (!kept) {
            return VICINAL_ERROR_MEMORY;
        }
        *kept = (shelf){.toolchain = recipe->toolchain, .owner = recipe->owner};
        *recipe->kept = (vc_kept){kept, release};
    }
    vc_builder key = {.context = recipe->context};
    const vicinal_status status = find(recipe, kept, &key);
    vc_builder_release(&key);
    *program = kept->entries[0].program;
    return status;
}
