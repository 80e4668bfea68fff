import java.io.File;
import java.io.FileOutputStream;
import java.security.KeyStore;
import java.security.KeyStore.PasswordProtection;
import javax.crypto.spec.PBEParameterSpec;

/** Copies the key in key-password.jks into PKCS#12 stores of the kinds that keytool will not write. */
public final class RareStores {
    private static final char[] STORE_PASSWORD = "store-secret".toCharArray();

    private RareStores() {}

    public static void main(String[] arguments) throws Exception {
        var keyPassword = new PasswordProtection("key-secret".toCharArray());
        var entry = KeyStore.getInstance(new File("key-password.jks"), STORE_PASSWORD).getEntry("ec", keyPassword);
        write("key-password.p12", entry, keyPassword, STORE_PASSWORD);

        var longSalt = new PBEParameterSpec(new byte[64], 2048);
        var scheme = "PBEWithHmacSHA512AndAES_256";
        write("long-salt.p12", entry, new PasswordProtection(STORE_PASSWORD, scheme, longSalt), STORE_PASSWORD);

        // To Java a lone NUL is the empty password with no terminator. Only the older schemes tell the forms apart.
        char[] zeroLength = {0};
        System.setProperty("keystore.pkcs12.legacy", "true");
        write("zero-length-password.p12", entry, new PasswordProtection(zeroLength), zeroLength);
    }

    private static void write(String file, KeyStore.Entry entry, PasswordProtection key, char[] storePassword)
            throws Exception {
        var store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        store.setEntry("ec", entry, key);
        try (var out = new FileOutputStream(file)) {
            store.store(out, storePassword);
        }
    }
}
