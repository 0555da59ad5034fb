package provider

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/lifecycle"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/vaultkv"
)

var vaultSecret = &kind{
	name: "vault_kv_secret",
	description: "A secret in a KV version 2 engine of Vault or OpenBao. Its value is a JSON object, compared by meaning, and its tags are custom metadata. " +
		"See [Vault](../guides/vault.md).",
	store: store.VaultKV,
	rules: vaultkv.Rules,
	block: "vault",

	nameHelp: "The secret's path within the mount, such as `app/prod/db`.",
	scope: scope{
		arguments: map[string]argument{
			"mount":     {"Where the engine is mounted, such as `secret`. It must be set.", func(path string) error { return store.Mount{Path: path}.Check() }},
			"namespace": {"The namespace, relative to the provider's. With a slash in front, it is from the root.", store.CheckMountPath},
		},
		required:    []string{"mount"},
		identifying: []string{"mount", "namespace"},
		read:        func(args object) (string, error) { return mountOf(args), nil },
		identify:    mountArguments,
		imported: func(id string, address store.Address) object {
			if reference, err := store.ParseReference(id); err == nil {
				return mountArguments(reference.Scope)
			}
			return mountArguments(store.MountOf(address.Scope).Path)
		},
	},

	idAttribute: "id",
	computed: map[string]schema.Attribute{
		"id":      computedString("`MOUNT/data/NAME`, as a policy names it."),
		"version": schema.Int64Attribute{Computed: true, MarkdownDescription: "The current version."},
	},
	identify: func(_ object, secret identity) object { return object{"id": secret.id, "version": secret.number()} },

	predecessor: vaultKVSecret,
	lookup: lookup{
		noun: "a secret from Vault or OpenBao as a JSON object, with one call that needs only the right to read its data",
		fields: map[string]field{
			"name":    {types.StringType, required, "The secret's path within the mount.", vaultkv.Rules.CheckName},
			"version": {types.Int64Type, either, "The version to read, if not the current one.", nil},
			"id":      {types.StringType, result, "`MOUNT/data/NAME`.", nil},
			"tags":    {types.MapType{ElemType: types.StringType}, result, "The custom metadata, without holder marks.", nil},
		},
		check: func(object) error { return nil },
		query: func(args object) (store.Address, store.Query, error) {
			name := args.text("name")
			return store.Address{Kind: store.VaultKV, Scope: mountOf(args), Name: name}, store.Query{Name: name, Version: args.text("version"), Parts: store.WithValue}, nil
		},
		results: func(secret store.Secret) object {
			return object{"tags": stringMap(tagValues(secret.Tags.WithoutMarks()))}
		},
	},
}

func mountOf(args object) string {
	return store.Mount{Namespace: args.text("namespace"), Path: args.text("mount")}.Scope()
}

func mountArguments(scope string) object {
	mount := store.MountOf(scope)
	return object{"mount": types.StringValue(mount.Path), "namespace": stringOrNull(mount.Namespace)}
}

// vaultKVSecret's state has everyone's custom metadata, so none of it is taken over. It left outside writes
// alone, so the first refresh must not take one for the configured value either.
var vaultKVSecret = predecessor{provider: "vault", resource: "vault_kv_secret_v2", read: func(old object) (inheritance, error) {
	args := old.only("mount", "name", "namespace").with(object{"on_drift": types.StringValue(string(lifecycle.KeepTheirs))})
	if !args.set("mount") || !args.set("name") {
		return inheritance{}, errors.New("its state has no mount or name\nRun `apply -refresh-only` with the old configuration first")
	}
	if old.number("data_json_wo_version") > 0 {
		args["value_wo_version"] = old["data_json_wo_version"]
	} else if old.set("data_json") {
		args["value"] = old["data_json"]
	}
	return inheritance{
		args: args, address: store.Address{Kind: store.VaultKV, Scope: mountOf(args), Name: args.text("name")},
		id: store.MountOf(mountOf(args)).Path + "/data/" + args.text("name"), version: old.elements("metadata").text("version"),
	}, nil
}}
