/*
 * Makes the image of a heap page, as for WAL, and restores the page.
 *
 *     cc page_image.c $(pkg-config --cflags --libs pglzx)
 */
#include <pglzx.h>
#include <stdio.h>
#include <string.h>

#define BLCKSZ 8192

int main(void)
{
    char page[BLCKSZ] = {0}, image[BLCKSZ], restored[BLCKSZ];
    const uint16_t lower_and_upper[2] = {224, 4992};

    memcpy(page + 12, lower_and_upper, sizeof lower_and_upper);
    for (int row = 1; row <= 50; row++)
        sprintf(page + BLCKSZ - 64 * row, "account %d, branch 1, balance %d", row, row * row);

    /* A heap page is standard. A visibility-map page is not, though its header looks the same. */
    bool standard = true, compressed;
    pglzx_hole hole;
    int32_t len = pglzx_page_compress(page, BLCKSZ, standard, image, &hole, &compressed, NULL,
                                      PGLZX_LEVEL_FAST);
    if (len < 0)
        return 1;
    printf("%s image of %d bytes, with a hole of %d at %d\n", compressed ? "compressed" : "plain",
           len, hole.length, hole.offset);

    if (pglzx_page_restore(image, len, &hole, compressed, restored, BLCKSZ) != BLCKSZ)
        return 1;
    return memcmp(restored, page, BLCKSZ) != 0;
}
