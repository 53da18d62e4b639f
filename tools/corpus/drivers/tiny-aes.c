/* Encrypts and decrypts four blocks with tiny-AES, in CBC mode. */
#include "aes.h"
#include "bench.h"

uint32_t run(void) {
    static struct AES_ctx context;
    static uint8_t key[AES_KEYLEN + AES_BLOCKLEN], text[4 * AES_BLOCKLEN];
    fill_random(key, sizeof key, 1);
    AES_init_ctx_iv(&context, key, key + AES_KEYLEN);
    AES_CBC_encrypt_buffer(&context, text, sizeof text);
    uint32_t sum = text[sizeof text - 1];
    AES_CBC_decrypt_buffer(&context, text, sizeof text);
    for (uint8_t i = 0; i < sizeof text; i++) sum = mix(sum, text[i]);
    return sum;
}
