package lifecycle

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

// The recipe that an empty `generate` stands for.
const (
	DefaultLength   = 32
	DefaultAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
)

// MaxLength is the longest value that a recipe may ask for. It is more than any store accepts.
const MaxLength = 1 << 16

// weakBits is the strength below which a recipe earns a warning.
const weakBits = 64

// Recipe says how a value is generated.
type Recipe struct {
	Length   int
	Alphabet string
}

// CheckAlphabet refuses an alphabet with fewer than two different characters.
func CheckAlphabet(alphabet string) error {
	if len(Recipe{Alphabet: alphabet}.characters()) < 2 {
		return errors.New("it must list at least two different characters")
	}
	return nil
}

// characters returns each character once, so that all are equally likely.
func (r Recipe) characters() []rune {
	characters := []rune(r.Alphabet)
	slices.Sort(characters)
	return slices.Compact(characters)
}

func (r Recipe) bits() float64 { return float64(r.Length) * math.Log2(float64(len(r.characters()))) }

func (r Recipe) draw() store.Value {
	characters := r.characters()
	text := make([]rune, r.Length)
	for i := range text {
		pick, _ := rand.Int(rand.Reader, big.NewInt(int64(len(characters)))) // crypto/rand does not fail
		text[i] = characters[pick.Int64()]
	}
	return store.NewValue(string(text))
}

// generate draws values until the store's rules accept one, because a random string can contain a forbidden sequence.
func (r Recipe) generate(rules *store.Rules, draft store.Draft) (store.Value, error) {
	var err error
	for range 100 {
		draft.Value = r.draw()
		if err = rules.Check(draft); err == nil {
			return draft.Value, nil
		}
	}
	return store.Value{}, fmt.Errorf("the store refuses what `generate` produces: %w", err)
}
