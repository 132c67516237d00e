/* Keeps receipts in a static list, and loses carts in a cycle and a few labels outright. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { ROUNDS = 100, PER_ROUND = 50, RECEIPT_BYTES = 6000, CART_BYTES = 3000, LABEL_BYTES = 100 };
enum { BANNER_BYTES = 2000 };

typedef struct Entry {
    struct Entry *next;
    char *text;
} Entry;

typedef struct Cart {
    struct Checkout *checkout;
    char items[CART_BYTES];
} Cart;

typedef struct Checkout {
    Cart *cart;
} Checkout;

struct {
    long count;
    Entry *receipts;
} shop;

char *banners[ROUNDS];

static APART void keep_receipt(void)
{
    Entry *entry = malloc(sizeof *entry);                          /* an entry */
    entry->text = memset(malloc(RECEIPT_BYTES), 1, RECEIPT_BYTES); /* a receipt */
    entry->next = shop.receipts;
    shop.receipts = entry;
    shop.count++;
}

static APART void check_out(void)
{
    Cart *cart = memset(malloc(sizeof *cart), 1, sizeof *cart); /* a cart */
    Checkout *checkout = malloc(sizeof *checkout);              /* a checkout */
    cart->checkout = checkout;
    checkout->cart = cart;
    /* Else the compiler drops the stores. */
    __asm__ volatile("" : : "r"(cart) : "memory");
}

static APART void print_label(void)
{
    char *volatile label = malloc(LABEL_BYTES); /* a label */
    *label = '\0';
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++)
        banners[i] = memset(calloc(1, BANNER_BYTES), 1, LABEL_BYTES); /* mostly unused */
    for (int round = 0; round < ROUNDS; round++) {
        print_label();
        for (int i = 0; i < PER_ROUND; i++) {
            check_out();
            keep_receipt();
        }
        usleep(5000);
    }
    return 0;
}
